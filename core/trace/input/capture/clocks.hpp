// Maps every clock of a capture to Unix time. That is CLOCK_MONOTONIC plus the wall clock's offset
// at the session's start, so a wall clock that is stepped later bends nothing.
#pragma once

#include <tracebay/plugin.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "core/format/format.hpp"
#include "core/trace/input/capture/id_map.hpp"

namespace tracebay::capture {

// Mapped times lie within plus or minus this, so that their sums and differences cannot overflow.
inline constexpr std::int64_t time_limit = (std::int64_t{1} << 62) - 1;

// A non-decreasing function through some points, which goes on straight beyond them.
class Polyline {
public:
  struct Point {
    std::uint64_t x;
    std::int64_t y;
  };

  // The points rise in both x and y. With only one, the slope is `nominal_slope`.
  Polyline(std::vector<Point> points, double nominal_slope);

  std::int64_t operator()(std::uint64_t x) const;

private:
  std::vector<Point> points_;
  std::vector<double> slopes_;  // After each point. The last is the overall one.
};

class Clocks {
public:
  // Stands for the host's fast clock, which stamps annotations.
  static constexpr std::uint32_t host_ticks = 0;

  // `samples` need not be in order, and may hold ones that were not taken.
  Clocks(const ClockSample& started, std::vector<ClockSample> samples);

  // Returns the bound on the clock's error in ns, or nothing if its readings are of no use.
  std::optional<std::int64_t> add_vendor_clock(std::uint32_t id, std::uint64_t ticks_per_second,
                                               std::vector<ClockReadingEntry> readings);

  [[nodiscard]] bool knows(std::uint32_t clock) const {
    return clock <= TRACEBAY_CLOCK_MONOTONIC_RAW || vendors_.find(clock) != nullptr;
  }

  // The clock must be known. `not_after`, in Unix time, tells the two meanings of a wall time
  // apart after a step back.
  [[nodiscard]] std::int64_t to_unix(std::uint32_t clock, std::uint64_t value,
                                     std::int64_t not_after = time_limit) const {
    if (clock == TRACEBAY_CLOCK_REALTIME && eras_.size() == 1) {
      return bounded(value);
    }
    return convert(clock, value, not_after);
  }

  [[nodiscard]] bool wall_clock_stepped() const { return eras_.size() > 1; }

  // The Unix time of the latest sample.
  [[nodiscard]] std::int64_t latest() const { return latest_; }

private:
  // A stretch of Unix time in which the wall clock may have been `shift` ahead.
  struct Era {
    std::int64_t from;
    std::int64_t to;
    std::int64_t shift;
  };

  static std::int64_t bounded(std::uint64_t value) {
    return value > time_limit ? time_limit : static_cast<std::int64_t>(value);
  }

  [[nodiscard]] std::int64_t convert(std::uint32_t clock, std::uint64_t value,
                                     std::int64_t not_after) const;
  [[nodiscard]] std::int64_t from_monotonic(std::uint64_t value) const;
  void find_eras(const std::vector<ClockSample>& samples);

  std::int64_t offset_;
  std::int64_t latest_ = 0;
  std::optional<Polyline> ticks_;
  std::optional<Polyline> raw_;
  std::vector<Era> eras_;
  IdMap<std::optional<Polyline>> vendors_;  // To CLOCK_MONOTONIC_RAW.
};

}  // namespace tracebay::capture
