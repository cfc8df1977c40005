// A process's time, step by step, with what each step lost and why.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/trace/analysis/summary.hpp"

namespace tracebay::analysis {

inline constexpr std::uint32_t no_index = ~std::uint32_t{0};

// Ways to lose time. No nanosecond is in two of them.
enum Waste : std::uint8_t {
  input_waste,
  gc_waste,
  tracer_waste,
  unknown_waste,
  wait_waste,       // Idle time that the host could have filled, had it not waited for the device.
  short_gap_waste,  // Between launches that follow each other closely.
  long_gap_waste,
  pageable_waste,
  communication_waste,
  waste_count,
};

// A step or, in a process without steps, a share of its device work.
struct Period {
  std::uint64_t number = 0;
  std::int64_t host_start = 0;
  std::int64_t host_end = 0;
  std::int64_t start = 0;  // Of time.span.
  std::uint32_t thread = no_index;
  Pace pace = Pace::steady;
  Breakdown time;
  IdleTimes idle{};
  std::array<std::int64_t, waste_count> waste{};
  std::int64_t wait = 0;  // For other ranks, with no compute beside it.
  std::int64_t tail = 0;  // After its last work.
  std::int64_t work_count = 0;
  std::int64_t wait_count = 0;

  [[nodiscard]] bool is_past_warm_up() const { return pace <= Pace::slow; }
};

// A stretch of time on one thread.
struct Moment {
  std::uint32_t process = 0;
  std::int64_t thread = -1;
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::uint64_t launch = 0;  // The one that begins at its end, if any.

  [[nodiscard]] std::int64_t length() const { return to - from; }
};

// What a device lost to a lowered clock, past the warm-up.
struct Throttling {
  std::int64_t lost = 0;
  std::int64_t busy = 0;  // While it was throttled.
  std::string device;
  std::vector<std::string> reasons;  // The longest first.
  double max_mhz = 0;
};

struct Course {
  std::vector<Period> periods;  // In order of their start on the host.
  bool has_steps = false;
  std::int64_t work_count = 0;
  std::array<Moment, waste_count> examples;  // The longest of each, past the warm-up.
  Throttling throttling;                     // Of the device that lost most.

  // The latest period that has begun by then, or no_index.
  [[nodiscard]] std::uint32_t latest_at(std::int64_t time) const {
    const auto later = std::ranges::upper_bound(periods, time, {}, &Period::host_start);
    return static_cast<std::uint32_t>(later - periods.begin()) - 1;
  }

  // The same, unless it has also ended.
  [[nodiscard]] std::uint32_t open_at(std::int64_t time) const {
    const std::uint32_t latest = latest_at(time);
    return latest != no_index && time < periods[latest].host_end ? latest : no_index;
  }
};

// Tells the warm-up and the slow steps from the rest, by their times.
void judge_pace(Course& course);

// Looks only at the periods past the warm-up, of which there must be at least one.
const Period& median_period(const Course& course);
const Period& slowest_period(const Course& course);

SteadyState steady_state_of(const Course& course, std::size_t process);

}  // namespace tracebay::analysis
