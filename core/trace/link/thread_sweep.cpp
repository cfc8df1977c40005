#include "core/trace/link/thread_sweep.hpp"

#include <algorithm>
#include <queue>
#include <vector>

#include "core/trace/link/lanes.hpp"

namespace tracebay::linking {
namespace {

// A call is judged by its middle, since a vendor's clock may put its edges just outside its range.
std::int64_t middle(const ThreadSlice& slice) {
  return slice.start + (slice.end - slice.start) / 2;
}

struct Open {
  std::int64_t end = 0;
  std::uint64_t id = 0;
  std::uint64_t number = 0;
};

// The ranges, operators or scopes that are open. Their ends fall from the outermost inwards.
class OpenStack {
public:
  // The innermost that lasts until then, or none.
  [[nodiscard]] Open until(std::int64_t time) const {
    if (!open_.empty() && open_.back().end >= time) [[likely]] {
      return open_.back();
    }
    const auto ended =
        std::ranges::partition_point(open_, [&](const Open& open) { return open.end >= time; });
    return ended == open_.begin() ? Open{} : ended[-1];
  }

  // Those that end sooner can never be the innermost again.
  void push(const Open& open) {
    while (!open_.empty() && open_.back().end < open.end) {
      open_.pop_back();
    }
    open_.push_back(open);
  }

private:
  std::vector<Open> open_;
};

struct Thread {
  NestingLanes lanes;
  OpenStack ranges;
  OpenStack operators;
  OpenStack scopes;
  // Its calls with a correlation, and its ranges. They are counted for each cycle, so that cycles
  // are linked alike in one file and in several.
  std::size_t cycle = 0;
  std::uint64_t activity = 0;
};

struct Process {
  OpenStack steps;
  const Thread* busiest = nullptr;  // Of those that work for themselves.
};

struct LaterMiddle {
  bool operator()(const ThreadSlice& a, const ThreadSlice& b) const {
    return middle(a) > middle(b);
  }
};

class ThreadSweep {
public:
  ThreadSweep(std::span<const Row> rows, Sorter<Call>& calls, Owners& owners, Links& links)
      : rows_(rows), threads_(rows.size()), calls_(calls), owners_(owners), links_(links) {
    for (const Row& row : rows) {
      processes_.resize(std::max<std::size_t>(processes_.size(), row.process + 1));
    }
  }

  void run(Sorter<ThreadSlice>& slices, bool needs_lanes) {
    for (slices.rewind(); slices.peek() != nullptr; slices.pop()) {
      const ThreadSlice& slice = *slices.peek();
      Thread& thread = threads_[slice.row];
      settle_calls_before(slice.start);
      if (slice.role == Role::scope) {
        thread.scopes.push({slice.end, slice.id});
        continue;
      }
      if (const auto lane =
              needs_lanes ? links_.use_lane(slice.row, thread.lanes.place(slice.start, slice.end))
                          : 0) {
        links_.lanes.push({slice.ordinal, lane});
      }
      if (slice.role <= Role::op) {
        open_owner(slice);
      } else if (slice.role != Role::other) {
        waiting_.push(slice);
      }
    }
    settle_calls_before(INT64_MAX);
  }

private:
  // A step is the whole process's. Autograd's thread also works within the ranges of the thread
  // that called backward(). No trace says which that is, but it has launched the forward pass.
  [[nodiscard]] Open range_until(std::uint32_t row, std::int64_t time) const {
    const Process& process = processes_[rows_[row].process];
    Open range = threads_[row].ranges.until(time);
    if (range.number == 0 && rows_[row].works_for_another && process.busiest != nullptr) {
      range = process.busiest->ranges.until(time);
    }
    return range.number != 0 ? range : process.steps.until(time);
  }

  void count_activity(const ThreadSlice& slice) {
    const Row& row = rows_[slice.row];
    Thread& thread = threads_[slice.row];
    for (; thread.cycle < row.later_cycles.size() && row.later_cycles[thread.cycle] <= slice.start;
         ++thread.cycle) {
      thread.activity = 0;
    }
    ++thread.activity;
    const Thread*& busiest = processes_[row.process].busiest;
    if (!row.works_for_another &&
        (busiest == nullptr ||
         std::tie(thread.cycle, thread.activity) > std::tie(busiest->cycle, busiest->activity))) {
      busiest = &thread;
    }
  }

  void open_owner(const ThreadSlice& slice) {
    Thread& thread = threads_[slice.row];
    const std::uint64_t number = ++links_.max_number;
    const Open own{slice.end, slice.id != 0 ? slice.id : links_.spare_id(number), number};
    links_.max_id = std::max(links_.max_id, own.id);
    const Open range = range_until(slice.row, slice.end);
    if (slice.role == Role::op) {
      const Nesting nesting{slice.ordinal, number, thread.operators.until(slice.end).number};
      owners_.add_owner(slice, nesting, {range.number, range.id, number});
      thread.operators.push(own);
      return;
    }
    owners_.add_owner(slice, {slice.ordinal, number, range.number}, {number, own.id});
    thread.ranges.push(own);
    count_activity(slice);
    if (slice.role == Role::step) {
      processes_[rows_[slice.row].process].steps.push(own);
    }
  }

  void settle_calls_before(std::int64_t time) {
    for (; !waiting_.empty() && middle(waiting_.top()) < time; waiting_.pop()) {
      const ThreadSlice& call = waiting_.top();
      const Thread& thread = threads_[call.row];
      const Open range = range_until(call.row, middle(call));
      const Context context{range.number, range.id, thread.operators.until(middle(call)).number,
                            thread.scopes.until(middle(call)).id};
      if (call.id != 0) {
        calls_.push({call.id, call.start, call.end, call.ordinal, context, call.row, call.domain,
                     call.role});
        count_activity(call);
      } else if (context != Context{}) {
        links_.calls.push({call.ordinal, 0, context});
      }
    }
  }

  std::span<const Row> rows_;
  std::vector<Thread> threads_;
  std::vector<Process> processes_;
  std::priority_queue<ThreadSlice, std::vector<ThreadSlice>, LaterMiddle> waiting_;  // Calls.
  Sorter<Call>& calls_;
  Owners& owners_;
  Links& links_;
};

}  // namespace

void sweep_threads(Sorter<ThreadSlice>& slices, std::span<const Row> rows, const Options& options,
                   Sorter<Call>& calls, Owners& owners, Links& links) {
  ThreadSweep(rows, calls, owners, links).run(slices, options.needs_lanes);
}

}  // namespace tracebay::linking
