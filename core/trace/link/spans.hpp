// Finds, for each range and lane, the extent of the work that was launched in the range.
#pragma once

#include <cstdint>
#include <optional>

#include "core/trace/link/links.hpp"

namespace tracebay::linking {

class SpanFinder {
public:
  void add_range(const Nesting& range) { ranges_.push({range}); }
  void add_work(std::uint64_t range, const Work& work);
  void finish(Links& links);

private:
  // Both are sorted by falling number, so children come before parents.
  struct Range : Nesting {
    bool operator<(const Range& other) const { return number > other.number; }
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

}  // namespace tracebay::linking
