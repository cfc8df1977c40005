// Device work, and the time without any before it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>

#include "core/trace/analysis/idle/course.hpp"

namespace tracebay::analysis {

struct Interval {
  std::int64_t start;
  std::int64_t end;
  std::int64_t launched;  // Its own start, if no launch is known.
  std::uint64_t launch;
  std::uint32_t device;
  Work work;
  bool is_pageable;

  // Of work that starts together, the one that was asked for first ends the gap.
  bool operator<(const Interval& other) const {
    if (start != other.start) [[likely]] {
      return start < other.start;
    }
    return std::tuple(launch == 0, launched, end) <
           std::tuple(other.launch == 0, other.launched, other.end);
  }
};

// A gap counts towards the idle time of a device, of a period, or of both.
struct Gap {
  std::int64_t from;
  std::int64_t to;
  std::int64_t launched;  // Within the gap.
  std::uint64_t launch;
  std::uint32_t process;
  std::uint32_t thread = no_index;  // If neither it nor the launch is known, the cause is not.
  std::uint32_t device = no_index;
  std::uint32_t period = no_index;
  bool is_covered = false;  // The work of another step ran meanwhile, so nothing was lost.

  static Gap before(const Interval& work, std::int64_t from, std::uint32_t process) {
    return {from, work.start, std::clamp(work.launched, from, work.start), work.launch, process};
  }

  [[nodiscard]] std::int64_t length() const { return to - from; }
};

// Whether tracing was off for some of this time. `later_cycles` are those of the process.
inline bool spans_a_pause(std::span<const std::int64_t> later_cycles, std::int64_t from,
                          std::int64_t to) {
  const auto cycle = std::ranges::upper_bound(later_cycles, from);
  return cycle != later_cycles.end() && *cycle <= to;
}

}  // namespace tracebay::analysis
