#include "core/trace/link/links.hpp"

#include <algorithm>

namespace tracebay::linking {

void Links::rewind() {
  std::apply([](auto&... sorter) { (sorter.rewind(), ...); },
             std::tie(lanes, nestings, calls, work, spans));
}

void Links::shrink() {
  std::apply([](auto&... sorter) { (sorter.shrink(), ...); },
             std::tie(lanes, nestings, calls, work, spans));
}

std::uint32_t Links::lane_of(std::uint64_t ordinal) {
  LaneChoice choice{};
  take(lanes, ordinal, choice);
  return static_cast<std::uint32_t>(choice.lane);
}

bool Links::apply(std::uint64_t ordinal, timeline::Event& event) {
  if (Nesting nesting{}; take(nestings, ordinal, nesting)) {
    (event.is_operator() ? event.op : event.range) = nesting.number;
    event.parent = nesting.parent;
    if (event.range != 0 && event.range_id == 0) {
      event.range_id = spare_id(nesting.number);
    }
    return false;
  }
  Linkage linkage;
  if (!take(event.on_device() ? work : calls, ordinal, linkage)) {
    return false;
  }
  event.flow = linkage.flow;
  event.arrow = linkage.arrow;
  event.launch = linkage.launch;
  event.launches = linkage.launches;
  event.launched = linkage.launched;
  if (linkage.correlation != event.correlation) {
    event.vendor_correlation = std::exchange(event.correlation, linkage.correlation);
  }
  event.range = linkage.context.range;
  event.range_id = linkage.context.range_id;
  event.op = linkage.context.op;
  event.operator_id = std::max(event.operator_id, linkage.context.operator_id);
  return linkage.range_is_linked;
}

std::uint32_t Links::use_lane(std::uint32_t row, std::optional<std::uint32_t> lane) {
  crowded_slices += lane ? 0 : 1;
  lane_counts[row] = std::max(lane_counts[row], lane.value_or(0) + 1);
  return lane.value_or(0);
}

}  // namespace tracebay::linking
