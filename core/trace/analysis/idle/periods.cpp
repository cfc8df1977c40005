#include "core/trace/analysis/idle/periods.hpp"

#include <map>
#include <utility>

namespace tracebay::analysis {
namespace {

// Without steps, the warm-up is told by how long each share of the work took.
constexpr std::int64_t shares = 20;
constexpr std::int64_t min_work_in_share = 2;

}  // namespace

auto PeriodTally::Track::counter(Period& period) const {
  return [this, &period](std::int64_t from, std::int64_t to, Work work) {
    period.time.exposed[work] += to - from;
    if (work == communication_work) {
      period.waste[communication_waste] += to - from;
    } else if (work == copy_work && pageable_end > from) {
      period.waste[pageable_waste] += std::min(to, pageable_end) - from;
    }
  };
}

void PeriodTally::Track::add(const Interval& work, Period& period) {
  sweep.add(work.start, work.end, work.work, counter(period));
  if (work.is_pageable) {
    pageable_end = std::max(pageable_end, work.end);
  }
}

void PeriodTally::Track::finish(Period& period) {
  period.time.active = sweep.finish(counter(period)).active;
}

PeriodTally::PeriodTally(const ProcessIndex& processes)
    : index_(processes), courses_(processes.info().processes.size()), processes_(courses_.size()) {}

void PeriodTally::add_step(const timeline::Event& range, std::uint64_t number,
                           std::uint32_t thread) {
  courses_[index_.process_of(range)].periods.push_back(
      {number, range.start, range.end, range.start, thread});
}

void PeriodTally::begin_sweep() {
  for (std::size_t process = 0; process < courses_.size(); ++process) {
    Course& course = courses_[process];
    course.has_steps = !course.periods.empty();
    course.periods.shrink_to_fit();
    std::ranges::stable_sort(course.periods, {}, &Period::host_start);
    processes_[process].steps.resize(course.periods.size());
  }
}

std::optional<Gap> PeriodTally::add(const Interval& work) {
  const std::uint32_t process = index_.process_of(work.device);
  const std::optional<Gap> gap =
      courses_[process].has_steps ? add_to_step(work, process) : add_to_share(work, process);
  processes_[process].busy_until = std::max(processes_[process].busy_until, work.end);
  return gap;
}

std::optional<Gap> PeriodTally::add_to_step(const Interval& work, std::uint32_t process) {
  const std::uint32_t index = courses_[process].open_at(work.launched);
  if (index == no_index) {
    return std::nullopt;
  }
  StepTrack& step = processes_[process].steps[index];
  const bool is_covered = processes_[process].busy_until >= work.start;
  std::optional<Gap> gap;
  if (step.sweep.empty()) {
    step.first_launched = work.launched;
    step.first_launch = work.launch;
    step.starts_covered = is_covered;
  } else if (step.sweep.last() < work.start) {
    gap = Gap::before(work, step.sweep.last(), process);
    gap->period = index;
    gap->is_covered = is_covered;
  }
  Period& period = courses_[process].periods[index];
  step.add(work, period);
  ++period.work_count;
  return gap;
}

// Shares are cut by time, each before the gap that its first work ends.
std::optional<Gap> PeriodTally::add_to_share(const Interval& work, std::uint32_t process) {
  Process& state = processes_[process];
  Course& course = courses_[process];
  if (course.periods.empty()) {
    course.periods.push_back({.host_start = work.start, .host_end = work.start});
    state.busy_until = work.start;
  }
  state.all.add(work, course.periods.back());
  std::int64_t from = std::min(state.busy_until, work.start);
  course.periods.back().time.span += from - course.periods.back().host_end;
  course.periods.back().host_end = from;
  if (spans_a_pause(index_.info().processes[process].later_cycles, from, work.start)) {
    from = work.start;
  }
  if (course.work_count >= shares * min_work_in_share &&
      state.work_seen++ * shares / course.work_count == std::ssize(course.periods)) {
    course.periods.push_back({.host_start = from});
  }
  Period& period = course.periods.back();
  period.time.span += work.start - from;
  period.host_end = work.start;
  ++period.work_count;
  if (from == work.start) {
    return std::nullopt;
  }
  Gap gap = Gap::before(work, from, process);
  gap.period = static_cast<std::uint32_t>(course.periods.size() - 1);
  return gap;
}

// A host that runs ahead of its device begins a step while the one before is still at work. That
// wait belongs to the earlier step, so the later one starts when it ends.
void PeriodTally::finish_steps(std::uint32_t process,
                               const std::function<void(const Gap&)>& take_gap) {
  std::vector<StepTrack> tracks = std::exchange(processes_[process].steps, {});
  std::int64_t previous_host_end = std::numeric_limits<std::int64_t>::max();
  std::int64_t previous_end = 0;
  for (std::uint32_t index = 0; index < tracks.size(); ++index) {
    Period& step = courses_[process].periods[index];
    StepTrack& track = tracks[index];
    if (previous_host_end <= step.start) {
      step.start = std::max(step.start, previous_end);
    }
    std::int64_t work_end = step.start;
    if (!track.sweep.empty()) {
      const std::int64_t first = track.sweep.first();
      step.start = std::min(step.start, first);
      work_end = track.sweep.last();
      take_gap({step.start, first, std::clamp(track.first_launched, step.start, first),
                track.first_launch, process, no_index, no_index, index, track.starts_covered});
    }
    const std::int64_t end = std::max(work_end, step.host_end);
    // No work of this step ends its last gap, so all of that is before a launch.
    take_gap({work_end, end, end, 0, process, step.thread, no_index, index});
    track.finish(step);
    step.tail = end - work_end;
    step.time.span = end - step.start;
    previous_host_end = step.host_end;
    previous_end = end;
  }
}

std::vector<Course> PeriodTally::finish(const std::function<void(const Gap&)>& take_gap) {
  for (std::uint32_t process = 0; process < courses_.size(); ++process) {
    Course& course = courses_[process];
    if (course.has_steps) {
      finish_steps(process, take_gap);
    } else if (!course.periods.empty()) {
      Period& last = course.periods.back();
      Process& state = processes_[process];
      state.all.finish(last);
      last.time.span += state.busy_until - std::exchange(last.host_end, state.busy_until);
    }
    judge_pace(course);
  }
  return std::move(courses_);
}

std::vector<Step> steps_of(const std::vector<Course>& courses) {
  std::map<std::uint64_t, std::vector<ProcessStep>> by_number;
  for (std::size_t process = 0; process < courses.size(); ++process) {
    if (!courses[process].has_steps) {
      continue;
    }
    for (const Period& step : courses[process].periods) {
      by_number[step.number].push_back(
          {process, step.host_end - step.host_start, step.time, step.idle, step.pace, step.wait});
    }
  }
  std::vector<Step> steps;
  steps.reserve(by_number.size());
  for (auto& [number, processes] : by_number) {
    steps.push_back({number, std::move(processes)});
  }
  return steps;
}

}  // namespace tracebay::analysis
