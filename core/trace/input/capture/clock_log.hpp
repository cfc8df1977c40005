// The clock samples and the vendors' clock readings of a capture, in bounded memory.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "core/format/format.hpp"

namespace tracebay::capture {

// A short capture keeps them all. A long one keeps the samples at which a clock changes its rate,
// and the tightest readings.
class ClockLog {
public:
  void add(const ClockSample& sample);
  void add(const ClockReadingEntry& reading);

  std::vector<ClockSample> samples;                                  // In no order.
  std::map<std::uint32_t, std::vector<ClockReadingEntry>> readings;  // By clock.

private:
  std::size_t settled_ = 0;  // The samples before this have been thinned.
  double tolerance_ns_ = 250;
};

}  // namespace tracebay::capture
