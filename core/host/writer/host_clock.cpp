#include "core/host/writer/host_clock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <limits>
#include <string_view>

namespace tracebay::capture {
namespace {

bool kernel_uses_tsc() {
  const int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                        O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return false;
  }
  std::array<char, 16> name{};
  const ssize_t length = read(file, name.data(), name.size() - 1);
  close(file);
  return length > 0 && std::string_view(name.data()) == "tsc\n";
}

}  // namespace

void choose_tick_source() {
  static std::atomic<bool> chosen{false};
  if (!chosen) {
    ticks_are_tsc = kernel_uses_tsc();
    chosen = true;
  }
}

ClockSample sample_clocks() {
  // Each clock is read on both sides of the ticks, so that all four describe the same moment. The
  // tightest of three tries rules out a preemption in between.
  ClockSample best{};
  std::uint64_t best_width = std::numeric_limits<std::uint64_t>::max();
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::uint64_t monotonic = posix_ns(CLOCK_MONOTONIC);
    const std::uint64_t realtime = posix_ns(CLOCK_REALTIME);
    const std::uint64_t raw = posix_ns(CLOCK_MONOTONIC_RAW);
    const std::uint64_t tick = ticks();
    const std::uint64_t raw_width = posix_ns(CLOCK_MONOTONIC_RAW) - raw;
    const std::uint64_t realtime_width = posix_ns(CLOCK_REALTIME) - realtime;
    const std::uint64_t width = posix_ns(CLOCK_MONOTONIC) - monotonic;
    if (width < best_width && (realtime_width <= width || best.ticks == 0)) {
      best_width = width;
      best = {tick, raw + (raw_width / 2), monotonic + (width / 2),
              realtime + (realtime_width / 2)};
    }
  }
  return best;
}

}  // namespace tracebay::capture
