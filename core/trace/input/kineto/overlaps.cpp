#include "core/trace/input/kineto/overlaps.hpp"

#include <map>

#include "core/trace/input/capture/lanes.hpp"
#include "core/trace/timeline/number_space.hpp"

namespace tracebay::import {

timeline::Sorter<Move> Overlaps::finish(const std::vector<Placement>& placements,
                                        timeline::Info& info) {
  struct Spread {
    timeline::NestingLanes lanes;
    std::vector<std::int64_t> extra_tids;
  };
  std::vector<Spread> spreads(info.lanes.size());
  timeline::NumberSpace tids(timeline::first_spare_task_id);
  for (const timeline::Lane& lane : info.lanes) {
    tids.claim(lane.tid);
  }
  for (slices_.rewind(); const Slice* slice = slices_.peek(); slices_.pop()) {
    const std::size_t home = placements[slice->row].lane;
    Spread& spread = spreads[home];
    const std::uint32_t lane = spread.lanes.place(slice->start, slice->end).value_or(0);
    if (lane > spread.extra_tids.size() && info.lanes.size() < 2 * max_rows) {
      timeline::Lane extra = info.lanes[home];
      extra.tid = spread.extra_tids.emplace_back(tids.claim_spare());
      extra.name += " (lane " + std::to_string(lane + 1) + ")";
      info.lanes.push_back(std::move(extra));
    }
    if (lane != 0 && lane <= spread.extra_tids.size()) {
      moves_.push({slice->event, spread.extra_tids[lane - 1]});
    }
  }
  moves_.shrink();
  return std::move(moves_);
}

}  // namespace tracebay::import
