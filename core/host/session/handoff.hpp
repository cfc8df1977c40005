// What `tracebay record` tells the processes that it traces, in one private variable.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tracebay::session {

inline constexpr const char* handoff_variable = "TRACEBAY_RECORD";

struct Handoff {
  std::int64_t recorder_pid = 0;
  // In Unix ns, so that all processes share one window. 0 is no limit.
  std::uint64_t start_at = 0;
  std::uint64_t stop_at = 0;
  std::uint64_t launched_at = 0;
  std::uint64_t min_free = 0;  // In bytes, and likewise shared.
  std::string name_prefix;     // Marks this recording's files in a folder that ranks share.
  std::string status_pipe;  // The only part with a slash, by which the preloaded library finds it.

  [[nodiscard]] std::string encode() const;
  static std::optional<Handoff> from_environment();
};

}  // namespace tracebay::session
