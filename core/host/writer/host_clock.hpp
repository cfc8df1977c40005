// The fast clock that stamps annotations, and the samples that tie it to the POSIX clocks.
#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>

#include "core/format/format.hpp"

namespace tracebay::capture {

inline std::uint64_t posix_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U) +
         static_cast<std::uint64_t>(time.tv_nsec);
}

inline std::atomic<bool> ticks_are_tsc{false};

// Uses the processor's counter if the kernel trusts it. Call before the first tick is read.
void choose_tick_source();

inline std::uint64_t ticks() {
#ifdef __x86_64__
  if (ticks_are_tsc.load(std::memory_order_relaxed)) [[likely]] {
    return __builtin_ia32_rdtsc();
  }
#endif
  return posix_ns(CLOCK_MONOTONIC_RAW);
}

ClockSample sample_clocks();

}  // namespace tracebay::capture
