// The snapshots that triggers take. All processes of a job share their cool-down and their cap.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace tracebay::capture {

inline constexpr const char* snapshots_name = "snapshots";

struct Firing {
  std::string kind;                          // Ends the snapshot's name.
  std::string reason;                        // Becomes its notice.
  std::chrono::system_clock::time_point at;  // A snapshot from after this has caught it.
};

struct SnapshotLimits {
  std::chrono::nanoseconds cooldown;
  std::uint64_t count;
  std::uint64_t min_free;  // In bytes.
};

// Into FOLDER/snapshots/001-KIND, and so on. False if it may be tried again after the cool-down.
// Throws if it cannot be written.
bool take_triggered_snapshot(const std::string& folder, const Firing& firing,
                             const SnapshotLimits& limits);

}  // namespace tracebay::capture
