// Finds the chunks that a part of a capture needs, so that only those are linked and read.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "core/trace/input/capture/capture_file.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::timeline {

// Both ends belong to it. It starts empty.
template <typename Value>
struct Bounds {
  Value low = std::numeric_limits<Value>::max();
  Value high = std::numeric_limits<Value>::min();

  void cover(const Bounds& other) {
    *this = {std::min(low, other.low), std::max(high, other.high)};
  }
  [[nodiscard]] bool meets(const Bounds& other) const {
    return std::max(low, other.low) <= std::min(high, other.high);
  }
};

class PartFinder {
public:
  using Times = Bounds<std::int64_t>;

  // `chunk` counts those of a walk, from 1. A correlation of 0 is none.
  void add(std::uint64_t chunk, Times times, std::uint64_t correlation) {
    if (chunk != current_.ordinal) [[unlikely]] {
      extents_.push(std::exchange(current_, {chunk}));
    }
    current_.times.cover(times);
    if (correlation != 0) {
      current_.correlations.cover({correlation, correlation});
    }
  }

  // Takes the others out of the file's index.
  void keep_only(Times part, capture::CaptureFile& file);

private:
  using Correlations = Bounds<std::uint64_t>;

  struct Extent {
    std::uint64_t ordinal = 0;
    Times times;
    Correlations correlations;

    bool operator<(const Extent& other) const { return ordinal < other.ordinal; }
  };

  // What the chunks that meet either cover.
  Extent reach(Times times, Correlations correlations);

  Sorter<Extent> extents_;
  Extent current_;
};

}  // namespace tracebay::timeline
