// When a snapshot is taken without a request.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace tracebay::session {

struct Trigger {
  enum class Kind : std::uint8_t { slow, stall, exit };

  Kind kind = Kind::exit;
  double factor = 0;                 // Slow: times the median.
  std::string range;                 // Slow: its name, or "" for steps.
  std::chrono::nanoseconds after{};  // Stall.

  // "slow:3", "slow:3:NAME", "stall:30s" or "exit". Throws an invalid argument that names `place`.
  static Trigger parse(std::string_view text, const std::string& place);
};

}  // namespace tracebay::session
