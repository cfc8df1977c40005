// Finds, for each range and lane, the extent of the work that was launched in the range.
#pragma once

#include <cstdint>
#include <optional>

#include "core/trace/input/capture/layout.hpp"
#include "core/trace/input/capture/plan.hpp"

namespace tracebay::timeline {

class SpanFinder {
public:
  // `parent` is the id of the innermost range around it, or 0.
  void add_range(std::uint64_t id, std::uint64_t parent, std::uint64_t ordinal) {
    ranges_.push({id, parent, ordinal});
  }

  void add_work(std::uint64_t range, std::uint32_t row, std::uint32_t lane, std::int64_t start,
                std::int64_t end);

  void finish(Layout& layout, Plan& plan);

private:
  // Both are sorted by falling id. Ids rise as ranges begin, so children come before parents.
  struct Range {
    std::uint64_t id;
    std::uint64_t parent;
    std::uint64_t ordinal;

    bool operator<(const Range& other) const { return id > other.id; }
  };

  struct Extent {
    std::uint64_t range;
    std::int64_t start;
    std::int64_t end;
    std::uint32_t row;
    std::uint32_t lane;

    bool operator<(const Extent& other) const { return range > other.range; }
  };

  Sorter<Range> ranges_;
  Sorter<Extent> extents_;
  std::optional<Extent> growing_;
};

}  // namespace tracebay::timeline
