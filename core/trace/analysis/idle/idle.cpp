#include "core/trace/analysis/idle/idle.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::size_t steady_gaps_kept = 17;
// The gaps of the warm-up are kept apart, since they would crowd out the others.
constexpr std::size_t warm_up_gaps_kept = 3;
// A host that launches without a break leaves shorter gaps than this, even from Python.
constexpr std::int64_t min_long_gap = 1'000'000;

// How far the host would be ahead, had it not waited for the device. Old waits expire, since a
// queue holds only so much.
class Lead {
public:
  void add(std::uint32_t period, std::int64_t time) {
    move_to(period);
    add_to(current_, time);
  }

  std::int64_t take(std::uint32_t period, std::int64_t wanted) {
    move_to(period);
    const std::int64_t earlier = std::min(earlier_, wanted);
    const std::int64_t current = std::min(current_, wanted - earlier);
    earlier_ -= earlier;
    current_ -= current;
    return earlier + current;
  }

private:
  void move_to(std::uint32_t period) {
    if (period > period_) {
      earlier_ = period == period_ + 1 ? current_ : 0;
      current_ = 0;
      period_ = period;
    }
  }

  std::uint32_t period_ = 0;
  std::int64_t current_ = 0;
  std::int64_t earlier_ = 0;
};

struct KeptGap : Gap {
  Cause cause;

  bool operator<(const KeptGap& other) const {
    return std::tuple(other.length(), from, process, device) <
           std::tuple(length(), other.from, other.process, other.device);
  }
};

void add_all(IdleTimes& totals, const IdleTimes& idle) {
  for (std::size_t cause = 0; cause < idle.size(); ++cause) {
    add_to(totals[cause], idle[cause]);
  }
}

class Ledger {
public:
  Ledger(const HostLog& log, const timeline::Info& info, std::vector<Course>& courses)
      : log_(log), info_(info), courses_(courses), leads_(courses.size()) {
    figures_.devices.resize(info.devices.size());
  }

  void add_gap(const Gap& gap, const IdleTimes& idle) {
    if (gap.device != no_index) {
      add_all(figures_.devices[gap.device], idle);
      keep_if_long({gap, main_cause(idle)});
    }
    if (gap.period != no_index) {
      add_all(courses_[gap.process].periods[gap.period].idle, idle);
      if (!gap.is_covered) {
        add_waste(gap, idle);
      }
    }
  }

  void add_wait(const HostSlice& wait) {
    Course& course = courses_[wait.process];
    if (const std::uint32_t index = course.latest_at(wait.start); index != no_index) {
      leads_[wait.process].add(index, wait.end - wait.start);
      ++course.periods[index].wait_count;
      if (course.periods[index].is_past_warm_up()) {
        keep_example(wait_waste, {wait.process, id_of(wait.thread), wait.start, wait.end});
      }
    }
  }

  IdleFigures finish(std::int64_t origin) {
    steady_.insert(steady_.end(), warm_up_.begin(), warm_up_.end());
    std::sort(steady_.begin(), steady_.end());
    for (const KeptGap& gap : steady_) {
      const timeline::Device& device = info_.devices[gap.device];
      const Period* period = period_of(gap);
      const bool in_step = period != nullptr && courses_[gap.process].has_steps;
      figures_.gaps.push_back(
          {{gap.process, label_of(device), device.index, gap.from - origin, gap.length(), gap.cause,
            in_step ? std::optional(period->number) : std::nullopt, is_warm_up(gap)},
           moment_of(gap)});
    }
    return std::move(figures_);
  }

private:
  [[nodiscard]] std::int64_t id_of(std::uint32_t thread) const {
    return thread == no_index ? -1 : log_.threads()[thread].id;
  }

  [[nodiscard]] Moment moment_of(const Gap& gap) const {
    return {gap.process, id_of(gap.thread), gap.from, gap.launched, gap.launch};
  }

  [[nodiscard]] const Period* period_of(const Gap& gap) const {
    const Course& course = courses_[gap.process];
    const std::uint32_t index = gap.period != no_index ? gap.period : course.open_at(gap.launched);
    return index == no_index ? nullptr : &course.periods[index];
  }

  [[nodiscard]] bool is_warm_up(const Gap& gap) const {
    const Period* period = period_of(gap);
    return period != nullptr ? period->pace == Pace::warm_up
                             : courses_[gap.process].latest_at(gap.launched) == no_index;
  }

  void keep_if_long(const KeptGap& gap) {
    const bool is_early = is_warm_up(gap);
    std::vector<KeptGap>& kept = is_early ? warm_up_ : steady_;
    const std::size_t limit = is_early ? warm_up_gaps_kept : steady_gaps_kept;
    if (kept.size() < limit || gap < kept.back()) {
      kept.insert(std::upper_bound(kept.begin(), kept.end(), gap), gap);
      kept.resize(std::min(kept.size(), limit));
    }
  }

  void keep_example(Waste waste, const Moment& moment) {
    Moment& example = courses_[moment.process].examples[waste];
    example = moment.length() > example.length() ? moment : example;
  }

  void add_waste(const Gap& gap, const IdleTimes& idle) {
    Period& period = courses_[gap.process].periods[gap.period];
    period.waste[input_waste] += idle[input_cause];
    period.waste[gc_waste] += idle[gc_cause];
    period.waste[tracer_waste] += idle[tracer_cause];
    period.waste[unknown_waste] += idle[unknown_cause];

    // Long after its launch, work waits for something else, such as another device.
    const std::int64_t launching = idle[launch_cause] < min_long_gap ? idle[launch_cause] : 0;
    const std::int64_t hosts = idle[host_cause] + idle[call_cause];
    const bool came_late = gap.launched > gap.from;
    const std::int64_t after_wait =
        came_late ? leads_[gap.process].take(gap.period, hosts + launching) : 0;
    const Waste rest = hosts < min_long_gap ? short_gap_waste : long_gap_waste;
    period.waste[wait_waste] += after_wait;
    period.waste[rest] += hosts + launching - after_wait;

    if (period.is_past_warm_up() && main_cause(idle) == input_cause) {
      keep_example(input_waste, moment_of(gap));
    } else if (period.pace == Pace::steady && rest == long_gap_waste && after_wait < hosts / 2) {
      keep_example(long_gap_waste, moment_of(gap));
    }
  }

  const HostLog& log_;
  const timeline::Info& info_;
  std::vector<Course>& courses_;
  std::vector<Lead> leads_;  // By process.
  std::vector<KeptGap> steady_;
  std::vector<KeptGap> warm_up_;
  IdleFigures figures_;
};

}  // namespace

void keep_longest(std::vector<PlacedGap>& gaps, std::vector<PlacedGap> more) {
  std::ranges::move(std::exchange(gaps, {}), std::back_inserter(more));
  std::ranges::stable_sort(more, {}, [](const PlacedGap& placed) {
    return std::tuple(-placed.gap.length, placed.gap.start, placed.gap.process);
  });
  std::array<std::size_t, 2> counts{};
  for (PlacedGap& placed : more) {
    const bool is_early = placed.gap.is_warm_up;
    if (++counts[is_early ? 1 : 0] <= (is_early ? warm_up_gaps_kept : steady_gaps_kept)) {
      gaps.push_back(std::move(placed));
    }
  }
}

void IdleTally::add(const Gap& gap) {
  if (gap.length() > 0) {
    gaps_.push({gap});
  }
}

IdleFigures IdleTally::finish(HostLog& log, const ProcessIndex& processes, std::int64_t origin,
                              std::vector<Course>& courses) {
  log.finish();
  Ledger ledger(log, processes.info(), courses);
  timeline::Sorter<GapByTime> late;
  for (gaps_.rewind(); gaps_.peek() != nullptr; gaps_.pop()) {
    Gap gap = *gaps_.peek();
    const bool is_known = gap.launch != 0 || gap.thread != no_index;
    if (is_known && gap.launched > gap.from) {
      gap.thread = gap.launch != 0 ? log.launcher_of(gap.launch, gap.process) : gap.thread;
      late.push({gap});
    } else {
      IdleTimes idle{};
      idle[is_known ? launch_cause : unknown_cause] = gap.length();
      ledger.add_gap(gap, idle);
    }
  }
  gaps_ = gaps_.empty_copy();
  find_causes(late, log,
              {[&](const Gap& gap, const IdleTimes& idle) { ledger.add_gap(gap, idle); },
               [&](const HostSlice& wait) { ledger.add_wait(wait); }});
  return ledger.finish(origin);
}

}  // namespace tracebay::analysis
