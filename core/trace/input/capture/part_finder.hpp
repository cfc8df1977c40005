// Finds, from their index, the chunks that a part of a capture needs, so that only those are read.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "core/trace/input/capture/capture_file.hpp"
#include "core/trace/timeline/selection.hpp"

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

using Times = Bounds<std::int64_t>;

struct Part {
  Times times;  // In Unix ns.
  std::vector<StepRange> steps;
};

// Takes the other chunks out of a file that was skimmed. Gives the time whose launches still have
// all their work; or nothing if the whole file is needed.
std::optional<Times> cut_to_part(capture::CaptureFile& file, const Part& part);

}  // namespace tracebay::timeline
