#include "core/trace/input/capture/thread_sweep.hpp"

#include <queue>
#include <vector>

#include "core/trace/input/capture/lanes.hpp"

namespace tracebay::timeline {
namespace {

using Role = ThreadSlice::Role;

// A call is judged by its middle, since a vendor's clock may put its edges just outside its range.
std::int64_t middle(const ThreadSlice& slice) {
  return slice.start + (slice.end - slice.start) / 2;
}

// The ranges or scopes that are open on a thread. Times must not go back from call to call.
class OpenIds {
public:
  // Returns the id of the innermost one around it. Those that end sooner can never be the
  // innermost again, and are forgotten.
  std::uint64_t open(const ThreadSlice& slice) {
    const std::uint64_t parent = innermost_at(slice.end);
    open_.push_back({slice.end, slice.id});
    return parent;
  }

  std::uint64_t innermost_at(std::int64_t time) {
    while (!open_.empty() && open_.back().end < time) {
      open_.pop_back();
    }
    return open_.empty() ? 0 : open_.back().id;
  }

private:
  struct Open {
    std::int64_t end;
    std::uint64_t id;
  };

  std::vector<Open> open_;
};

struct Thread {
  NestingLanes lanes;
  OpenIds ranges;
  OpenIds scopes;
};

struct LaterMiddle {
  bool operator()(const ThreadSlice& a, const ThreadSlice& b) const {
    return middle(a) > middle(b);
  }
};

}  // namespace

void sweep_threads(Sorter<ThreadSlice>& slices, Layout& layout, Join& join, SpanFinder* spans,
                   Plan& plan) {
  std::vector<Thread> threads(layout.rows().size());
  std::priority_queue<ThreadSlice, std::vector<ThreadSlice>, LaterMiddle> calls;
  const auto settle_calls_before = [&](std::int64_t time) {
    for (; !calls.empty() && middle(calls.top()) < time; calls.pop()) {
      const ThreadSlice& call = calls.top();
      const std::uint64_t operator_id = threads[call.row].scopes.innermost_at(middle(call));
      const std::uint64_t range_id = threads[call.row].ranges.innermost_at(middle(call));
      if (call.id != 0) {
        join.calls.push({call.id, call.start, call.ordinal, operator_id, range_id, call.source,
                         call.role == Role::launch});
      } else if (operator_id != 0 || range_id != 0) {
        plan.calls.push({call.ordinal, 0, operator_id, range_id});
      }
    }
  };

  for (slices.rewind(); slices.peek() != nullptr; slices.pop()) {
    const ThreadSlice& slice = *slices.peek();
    Thread& thread = threads[slice.row];
    settle_calls_before(slice.start);
    if (slice.role == Role::scope) {
      thread.scopes.open(slice);
      continue;
    }
    if (const auto lane = layout.use_lane(slice.row, thread.lanes.place(slice.start, slice.end))) {
      plan.lanes.push({slice.ordinal, lane});
    }
    if (slice.role == Role::range) {
      const std::uint64_t parent = thread.ranges.open(slice);
      if (spans != nullptr) {
        spans->add_range(slice.id, parent, slice.ordinal);
      }
    } else if (slice.role != Role::other) {
      calls.push(slice);
    }
  }
  settle_calls_before(INT64_MAX);
}

}  // namespace tracebay::timeline
