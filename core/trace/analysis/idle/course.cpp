#include "core/trace/analysis/idle/course.hpp"

#include <cstdlib>

namespace tracebay::analysis {
namespace {

constexpr double warm_up_step_factor = 1.25;
// Shares of work differ more than steps do.
constexpr double warm_up_share_factor = 2;
// CUDA graphs and compilers often take a second or third step for themselves.
constexpr std::size_t settled_after = 2;

constexpr double slow_factor = 1.5;
constexpr double slow_deviations = 6;
constexpr std::size_t min_steps_for_slow = 5;

using Periods = std::vector<Period*>;

double span_of(const Period* period) { return static_cast<double>(period->time.span); }

template <typename Figure>
double quantile(std::span<Period* const> periods, double share, Figure figure) {
  std::vector<double> values(periods.size());
  std::ranges::transform(periods, values.begin(), figure);
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

// The later half shows what is usual.
std::size_t warm_up_length(std::span<Period* const> periods, bool are_steps) {
  const std::size_t half = (periods.size() + 1) / 2;
  if (half == periods.size()) {
    return 0;
  }
  const double limit = quantile(periods.subspan(half), 0.75, span_of) *
                       (are_steps ? warm_up_step_factor : warm_up_share_factor);
  std::size_t length = 0;
  for (std::size_t index = 0; index < std::min(half, length + settled_after + 1); ++index) {
    const Breakdown& time = periods[index]->time;
    if (span_of(periods[index]) > limit && (are_steps || time.idle() > time.busy())) {
      length = index + 1;
    }
  }
  return length;
}

void mark_slow_steps(std::span<Period* const> steps) {
  const double median = quantile(steps, 0.5, span_of);
  const double deviation =
      quantile(steps, 0.5, [&](const Period* step) { return std::abs(span_of(step) - median); });
  const double limit = std::max(median * slow_factor, median + slow_deviations * deviation);
  const auto is_slow = [&](const Period* step) { return span_of(step) > limit; };
  // More than that are the program's pattern, as with accumulated gradients.
  if (std::ranges::count_if(steps, is_slow) * 5 <= std::ssize(steps)) {
    for (Period* step : steps) {
      step->pace = is_slow(step) ? Pace::slow : Pace::steady;
    }
  }
}

std::vector<const Period*> by_span(const Course& course) {
  std::vector<const Period*> periods;
  for (const Period& period : course.periods) {
    if (period.is_past_warm_up()) {
      periods.push_back(&period);
    }
  }
  std::ranges::stable_sort(periods, {}, span_of);
  return periods;
}

}  // namespace

void judge_pace(Course& course) {
  Periods periods;
  for (Period& period : course.periods) {
    periods.push_back(&period);
  }
  // A profiler leaves such a step at its end.
  if (std::ranges::any_of(course.periods, &Period::work_count)) {
    for (; periods.back()->work_count == 0; periods.pop_back()) {
      periods.back()->pace = Pace::ending;
    }
  }
  // Nothing closes the last step but the end of the program, or of the session.
  if (periods.size() > 1) {
    const Period& before = *periods.end()[-2];
    if (periods.back()->tail - before.tail > before.time.span / 2) {
      periods.back()->pace = Pace::ending;
      periods.pop_back();
    }
  }
  const std::size_t warm_up = warm_up_length(periods, course.has_steps);
  for (Period* period : std::span(periods).first(warm_up)) {
    period->pace = Pace::warm_up;
  }
  if (course.has_steps && periods.size() - warm_up >= min_steps_for_slow) {
    mark_slow_steps(std::span(periods).subspan(warm_up));
  }
}

const Period& median_period(const Course& course) {
  const std::vector<const Period*> periods = by_span(course);
  return *periods[(periods.size() - 1) / 2];
}

const Period& slowest_period(const Course& course) { return *by_span(course).back(); }

SteadyState steady_state_of(const Course& course, std::size_t process) {
  SteadyState state{process};
  for (const Period& period : course.periods) {
    if (period.is_past_warm_up()) {
      state.steps += course.has_steps ? 1 : 0;
      add_to(state.span, period.time.span);
      add_to(state.busy, period.time.busy());
    } else if (period.pace == Pace::warm_up) {
      state.warm_up_steps += course.has_steps ? 1 : 0;
      add_to(state.warm_up_time, period.time.span);
    }
  }
  return state;
}

}  // namespace tracebay::analysis
