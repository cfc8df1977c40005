#include "core/trace/link/linker.hpp"

#include "core/trace/link/lanes.hpp"
#include "core/trace/link/owners.hpp"
#include "core/trace/link/thread_sweep.hpp"

namespace tracebay::linking {

void Linker::add(const ThreadSlice& slice) {
  if (slice.role <= Role::op) {
    links_.max_given_id = std::max(links_.max_given_id, slice.id);
  }
  if (slice.role != Role::other || options_.needs_lanes) {
    slices_.push(slice);
  }
}

void Linker::add(const Work& work) {
  has_work_ = true;
  names_owners_ |= work.owner != 0;
  if (options_.is_capture) {
    work_.push({work});
    return;
  }
  if (work.is_slice) {
    add(ThreadSlice{work.start, work.end, work.ordinal, 0, work.row, 0, Role::other});
  }
  if (work.correlation != 0 || work.owner != 0) {
    join_.work.push(work);
  }
}

void Linker::add(const VendorLink& link) {
  if (link.is_range) {
    names_owners_ = true;
    links_.max_given_id = std::max(links_.max_given_id, link.id);
  }
  join_.links.push(link);
}

void Linker::run(std::span<const Row> rows, bool renumber) {
  links_.lane_counts.assign(rows.size(), 1);
  links_.max_id = links_.max_given_id;
  Owners owners(rows, links_,
                {.finds_ids = names_owners_, .makes_spans = options_.is_capture && has_work_});
  sweep_threads(slices_, rows, options_, join_.calls, owners, links_);
  slices_ = Sorter<ThreadSlice>();
  sweep_devices(renumber || !join_.calls.empty() || !join_.links.empty());
  work_ = Sorter<WorkByTime>();
  join_.run({.renumber = renumber,
             .last_with_arrows = options_.is_capture ? Role::launch : Role::api_call},
            owners, links_);
  join_ = Join();
  owners.finish();
}

void Linker::sweep_devices(bool joining) {
  std::vector<DisjointLanes> lanes(links_.lane_counts.size());
  for (work_.rewind(); work_.peek() != nullptr; work_.pop()) {
    Work work = *work_.peek();
    if (work.is_slice) {
      work.lane = static_cast<std::uint16_t>(
          links_.use_lane(work.row, lanes[work.row].place(work.start, work.end)));
    }
    if (work.lane != 0) {
      links_.lanes.push({work.ordinal, work.lane});
    }
    if (joining && work.correlation != 0) {
      join_.work.push(work);
    }
  }
}

}  // namespace tracebay::linking
