#include "core/trace/input/capture/part_finder.hpp"

namespace tracebay::timeline {

PartFinder::Extent PartFinder::reach(Times times, Correlations correlations) {
  Extent all;
  for (extents_.rewind(); const Extent* extent = extents_.peek(); extents_.pop()) {
    if (extent->times.meets(times) || extent->correlations.meets(correlations)) {
      all.times.cover(extent->times);
      all.correlations.cover(extent->correlations);
    }
  }
  return all;
}

// A range's span reaches into the part if some of its work ends after the part's start, and some
// begins before its end. To be exact, that span needs all the calls in the range, and their work.
void PartFinder::keep_only(Times part, capture::CaptureFile& file) {
  extents_.push(current_);
  const std::uint64_t first = reach({part.low, INT64_MAX}, {}).correlations.low;
  const std::uint64_t last = reach({INT64_MIN, part.high}, {}).correlations.high;
  part.cover({reach({}, {first, UINT64_MAX}).times.low, reach({}, {0, last}).times.high});
  const Times ranges = reach(part, {}).times;
  const Correlations calls = reach(ranges, {}).correlations;

  Sorter<capture::IndexedChunk> all = std::exchange(file.chunks(), file.chunks().empty_copy());
  extents_.rewind();
  all.rewind();
  for (std::uint64_t number = 1; all.peek() != nullptr; all.pop(), ++number) {
    if (Extent extent; take(extents_, number, extent) &&
                       (extent.times.meets(ranges) || extent.correlations.meets(calls))) {
      file.chunks().push(*all.peek());
    }
  }
}

}  // namespace tracebay::timeline
