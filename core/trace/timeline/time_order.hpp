// A timeline sorted by time, in flat memory.
#pragma once

#include <memory>
#include <tuple>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::timeline {

// Events by start. Of those that start together: threads before devices, then the longer first,
// then ranges before the rest. So a slice precedes all that nest in it, and a launch its work.
struct TimeOrder {
  explicit TimeOrder(const Event& event)
      : start(event.start),
        end(event.end),
        on_device(event.on_device()),
        is_inner(event.kind != Kind::range) {}

  bool operator<(const TimeOrder& other) const {
    if (start != other.start) [[likely]] {
      return start < other.start;
    }
    return std::tie(on_device, other.end, is_inner) <
           std::tie(other.on_device, end, other.is_inner);
  }

  std::int64_t start;
  std::int64_t end;
  bool on_device;
  bool is_inner;
};

// Reads the whole input at once, into a temporary file if it is large.
std::unique_ptr<Timeline> in_time_order(Timeline& input);

}  // namespace tracebay::timeline
