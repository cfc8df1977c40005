#include "core/trace/link/spans.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "core/trace/link/lanes.hpp"

namespace tracebay::linking {
namespace {

struct SpanByTime : RangeSpan {
  bool operator<(const SpanByTime& other) const {
    return std::tie(start, other.end) < std::tie(other.start, end);
  }
};

// A range uses few lanes, so a search beats a map.
void widen(std::vector<RangeSpan>& spans, const RangeSpan& more) {
  const auto same = std::ranges::find_if(
      spans, [&](const RangeSpan& span) { return span.row == more.row && span.lane == more.lane; });
  if (same == spans.end()) {
    spans.push_back(more);
  } else {
    same->start = std::min(same->start, more.start);
    same->end = std::max(same->end, more.end);
  }
}

// A span's edges are those of slices on its lane, so only another span can partly overlap it.
void place(Sorter<SpanByTime>& spans, Links& links) {
  struct Levels {
    NestingLanes nesting;
    std::vector<std::uint32_t> lanes;
  };
  std::map<std::pair<std::uint32_t, std::uint32_t>, Levels> by_lane;
  for (spans.rewind(); spans.peek() != nullptr; spans.pop()) {
    RangeSpan span = *spans.peek();
    Levels& levels = by_lane[{span.row, span.lane}];
    const std::optional<std::uint32_t> level = levels.nesting.place(span.start, span.end);
    if (level == levels.lanes.size()) {
      levels.lanes.push_back(level == 0 ? span.lane : links.lane_counts[span.row]++);
    }
    span.lane = level ? levels.lanes[*level] : links.use_lane(span.row, level);
    links.spans.push(span);
  }
}

}  // namespace

void SpanFinder::add_work(std::uint64_t range, const Work& work) {
  if (growing_ && growing_->range == range && growing_->row == work.row &&
      growing_->lane == work.lane) {
    growing_->start = std::min(growing_->start, work.start);
    growing_->end = std::max(growing_->end, work.end);
    return;
  }
  if (growing_) {
    extents_.push(*growing_);
  }
  growing_ = {range, work.start, work.end, work.row, work.lane};
}

void SpanFinder::finish(Links& links) {
  if (!growing_) {
    return;
  }
  extents_.push(*growing_);
  extents_.rewind();
  Sorter<SpanByTime> by_time;
  std::map<std::uint64_t, std::vector<RangeSpan>> from_children;
  std::vector<RangeSpan> spans;
  for (ranges_.rewind(); ranges_.peek() != nullptr; ranges_.pop()) {
    const Range& range = *ranges_.peek();
    spans.clear();
    if (const auto inherited = from_children.extract(range.number)) {
      spans.swap(inherited.mapped());
    }
    for (; extents_.peek() != nullptr && extents_.peek()->range >= range.number; extents_.pop()) {
      if (const Extent& extent = *extents_.peek(); extent.range == range.number) {
        widen(spans, {0, extent.start, extent.end, extent.row, extent.lane});
      }
    }
    for (RangeSpan& span : spans) {
      span.ordinal = range.ordinal;
      by_time.push({span});
      if (range.parent != 0) {
        widen(from_children[range.parent], span);
      }
    }
  }
  place(by_time, links);
}

}  // namespace tracebay::linking
