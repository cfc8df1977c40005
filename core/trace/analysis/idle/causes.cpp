#include "core/trace/analysis/idle/causes.hpp"

#include <utility>

namespace tracebay::analysis {
namespace {

// Each thread keeps a running total for each cause. A gap's share is the rise of those totals, so
// the cost does not grow with the number of devices that wait for one thread.
class CauseSweep {
public:
  CauseSweep(const std::vector<HostThread>& threads, const CauseListener& listener)
      : threads_(threads), listener_(listener), states_(threads.size()) {}

  void begin(const HostSlice& slice) {
    end_until(slice.start);
    State& state = states_[slice.thread];
    if (slice.doing == waiting && state.depths[waiting] == 0 &&
        threads_[slice.thread].launches != 0) {
      listener_.on_wait(slice);
    }
    change(slice, slice.start, 1);
    slices_.push_back(slice);
    std::ranges::push_heap(slices_, std::greater(), &HostSlice::end);
  }

  void begin(const Gap& gap) {
    end_until(gap.from);
    gaps_.push_back({gap, settled(gap.thread, gap.from)});
    std::ranges::push_heap(gaps_, std::greater(), &OpenGap::launched);
  }

  void end_until(std::int64_t time) {
    for (;;) {
      const bool gap_is_due = !gaps_.empty() && gaps_.front().launched <= time;
      if (!slices_.empty() && slices_.front().end <= (gap_is_due ? gaps_.front().launched : time)) {
        std::ranges::pop_heap(slices_, std::greater(), &HostSlice::end);
        change(slices_.back(), slices_.back().end, -1);
        slices_.pop_back();
      } else if (gap_is_due) {
        end_gap();
      } else {
        return;
      }
    }
  }

private:
  struct State {
    std::array<int, nothing> depths{};
    std::int64_t since = 0;
    IdleTimes totals{};
  };

  struct OpenGap : Gap {
    IdleTimes before;
  };

  [[nodiscard]] Cause cause_on(std::uint32_t thread) const {
    const auto& depths = states_[thread].depths;
    const std::uint32_t other = threads_[thread].works_for;
    if (depths[loading] != 0 || (other != no_index && states_[other].depths[loading] != 0)) {
      return input_cause;
    }
    if (collections_ != 0) {
      return gc_cause;
    }
    if (depths[tracing] != 0) {
      return tracer_cause;
    }
    return depths[calling] + depths[waiting] != 0 ? call_cause : host_cause;
  }

  const IdleTimes& settled(std::uint32_t thread, std::int64_t time) {
    State& state = states_[thread];
    state.totals[cause_on(thread)] += time - std::exchange(state.since, time);
    return state.totals;
  }

  void change(const HostSlice& slice, std::int64_t time, int by) {
    // These two hold up other threads too.
    if (slice.doing == loading || slice.doing == collecting) {
      for (const OpenGap& gap : gaps_) {
        settled(gap.thread, time);
      }
    }
    settled(slice.thread, time);
    states_[slice.thread].depths[slice.doing] += by;
    collections_ += slice.doing == collecting ? by : 0;
  }

  void end_gap() {
    std::ranges::pop_heap(gaps_, std::greater(), &OpenGap::launched);
    const OpenGap& gap = gaps_.back();
    IdleTimes idle = settled(gap.thread, gap.launched);
    std::ranges::transform(idle, gap.before, idle.begin(), std::minus());
    idle[launch_cause] = gap.to - gap.launched;
    listener_.on_gap(gap, idle);
    gaps_.pop_back();
  }

  const std::vector<HostThread>& threads_;
  const CauseListener& listener_;
  std::vector<State> states_;
  int collections_ = 0;
  std::vector<HostSlice> slices_;  // Heaps of what is open.
  std::vector<OpenGap> gaps_;
};

}  // namespace

void find_causes(timeline::Sorter<GapByTime>& gaps, HostLog& log, const CauseListener& listener) {
  CauseSweep sweep(log.threads(), listener);
  timeline::Sorter<HostSlice>& slices = log.slices();
  std::uint32_t process = 0;
  const auto begin_next = [&](auto& sorter) {
    if (std::exchange(process, sorter.peek()->process) != sorter.peek()->process) {
      sweep.end_until(INT64_MAX);
    }
    sweep.begin(*sorter.peek());
    sorter.pop();
  };
  slices.rewind();
  gaps.rewind();
  while (slices.peek() != nullptr || gaps.peek() != nullptr) {
    const HostSlice* slice = slices.peek();
    const Gap* gap = gaps.peek();
    if (gap == nullptr || (slice != nullptr && std::tie(slice->process, slice->start) <=
                                                   std::tie(gap->process, gap->from))) {
      begin_next(slices);
    } else {
      begin_next(gaps);
    }
  }
  sweep.end_until(INT64_MAX);
}

}  // namespace tracebay::analysis
