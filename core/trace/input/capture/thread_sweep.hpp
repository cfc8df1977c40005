// Goes through the slices of threads in time order. It gives each a lane, and finds the range and
// the operator that each call was made in.
#pragma once

#include <cstdint>
#include <tuple>

#include "core/trace/input/capture/join.hpp"
#include "core/trace/input/capture/layout.hpp"
#include "core/trace/input/capture/plan.hpp"
#include "core/trace/input/capture/spans.hpp"

namespace tracebay::timeline {

struct ThreadSlice {
  enum class Role : std::uint8_t { call, launch, range, scope, other };

  std::int64_t start;
  std::int64_t end;
  std::uint64_t ordinal;
  std::uint64_t id;  // A call's correlation, or the id of a range or a scope.
  std::uint32_t row;
  std::uint16_t source;
  Role role;

  // Outer slices first. Of two with the same times, the outer was written later.
  bool operator<(const ThreadSlice& other) const {
    return std::tie(start, other.end, other.ordinal) < std::tie(other.start, end, ordinal);
  }
};

// `spans` may be null if no device did any work.
void sweep_threads(Sorter<ThreadSlice>& slices, Layout& layout, Join& join, SpanFinder* spans,
                   Plan& plan);

}  // namespace tracebay::timeline
