#include "core/trace/analysis/diff/step_figures.hpp"

#include <unordered_map>

namespace tracebay::analysis {
namespace {

// Takes amounts in order of their step. A step that gives none counts as 0.
class Series {
public:
  void add(std::uint64_t step, double amount) {
    if (step != step_) {
      squares_ += current_ * current_;
      current_ = 0;
      step_ = step;
    }
    current_ += amount;
    sum_ += amount;
  }

  [[nodiscard]] Estimate over(std::size_t steps) const {
    const auto count = static_cast<double>(steps);
    const double mean = sum_ / count;
    const double scatter = std::max(squares_ + current_ * current_ - sum_ * mean, 0.0);
    return {mean, steps > 1 ? scatter / (count - 1) / count : 0, static_cast<std::int64_t>(steps)};
  }

private:
  std::uint64_t step_ = 0;
  double current_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

// Calls add(topic, name) for each figure that the time at a path belongs to.
template <typename Add>
void for_each_figure(const std::vector<PathTree::Node>& nodes, std::uint32_t path, bool on_host,
                     Add add) {
  std::vector<std::uint32_t> ranges;
  std::optional<std::uint32_t> outer_op;
  for (; path != PathTree::root; path = nodes[path].parent) {
    const PathTree::Node& node = nodes[path];
    if (node.kind == FrameKind::range) {
      ranges.push_back(node.name);
    } else if (node.kind == FrameKind::work) {
      add(Topic::kernel, node.name);
    } else if (!std::exchange(outer_op, node.name)) {
      add(Topic::op, node.name);
    }
  }
  if (outer_op) {
    add(Topic::outer_op, *outer_op);
  }
  // One inside another of the same name counts once.
  for (auto range = ranges.begin(); range != ranges.end(); ++range) {
    if (std::find(range + 1, ranges.end(), *range) == ranges.end() &&
        (!on_host || range == ranges.begin())) {
      add(on_host ? Topic::range_host : Topic::range, *range);
    }
  }
}

}  // namespace

StepSampler::StepSampler(const std::vector<Course>& courses)
    : courses_(courses), has_steps_(std::ranges::any_of(courses, &Course::has_steps)) {
  for (const Course& course : courses) {
    if (!has_steps_ && !course.periods.empty()) {
      ++ranks_[0];
    }
    for (const Period& step : course.periods) {
      if (course.has_steps && step.pace == Pace::steady) {
        ++ranks_[step.number];
      }
    }
  }
}

void StepSampler::add(const PathTime& time) {
  const Course& course = courses_[time.process];
  if (!has_steps_ && !course.periods.empty()) {
    samples_.push({0, time.time, time.path, time.on_host});
  } else if (const std::uint32_t index = course.has_steps ? course.open_at(time.when) : no_index;
             index != no_index && course.periods[index].pace == Pace::steady) {
    samples_.push({course.periods[index].number, time.time, time.path, time.on_host});
  }
}

void StepSampler::add_periods(StepFigures& figures) const {
  std::vector<const Period*> periods;
  std::map<std::uint64_t, double> with_slow;
  for (const Course& course : courses_) {
    for (const Period& period : course.periods) {
      if (!has_steps_ || (course.has_steps && period.is_past_warm_up())) {
        periods.push_back(&period);
        ++with_slow[period.number];
      }
    }
  }
  std::ranges::stable_sort(periods, {}, &Period::number);

  const auto estimate = [&](Topic topic, const char* name, auto figure) {
    const bool takes_slow = std::string_view(name) == any_step_name;
    const std::map<std::uint64_t, double>& ranks = takes_slow ? with_slow : ranks_;
    Series series;
    for (const Period* period : periods) {
      if (takes_slow || period->pace != Pace::slow) {
        series.add(period->number, static_cast<double>(figure(*period)) / ranks.at(period->number));
      }
    }
    figures.estimates[{topic, name}] = series.over(ranks.size());
  };
  const auto span = [](const Period& period) { return period.time.span; };
  estimate(Topic::step, usual_step_name, span);
  if (has_steps_) {
    estimate(Topic::step, any_step_name, span);
  }
  for (std::size_t work = 0; work < work_count; ++work) {
    estimate(Topic::device, work_names[work],
             [&](const Period& period) { return period.time.exposed[work]; });
  }
  estimate(Topic::device, "idle", [](const Period& period) { return period.time.idle(); });
  for (std::size_t cause = 0; cause < cause_names.size(); ++cause) {
    estimate(Topic::idle, cause_names[cause],
             [&](const Period& period) { return period.idle[cause]; });
  }
}

StepFigures StepSampler::finish(const Paths& paths) {
  StepFigures figures{has_steps_};
  if (ranks_.empty()) {
    return figures;
  }
  add_periods(figures);
  std::map<std::pair<Topic, std::uint32_t>, Series> all;
  std::unordered_map<std::uint64_t, std::vector<Series*>> by_path;
  for (samples_.rewind(); const Sample* sample = samples_.peek(); samples_.pop()) {
    const auto [entry, is_new] =
        by_path.try_emplace((std::uint64_t{sample->path} * 2) + (sample->on_host ? 1 : 0));
    std::vector<Series*>& own = entry->second;
    if (is_new) {
      for_each_figure(paths.nodes, sample->path, sample->on_host,
                      [&](Topic topic, std::uint32_t name) { own.push_back(&all[{topic, name}]); });
    }
    const double amount = static_cast<double>(sample->time) / ranks_.at(sample->step);
    for (Series* series : own) {
      series->add(sample->step, amount);
    }
  }
  for (const auto& [key, series] : all) {
    figures.estimates[{key.first, paths.names[key.second]}] = series.over(ranks_.size());
  }
  return figures;
}

}  // namespace tracebay::analysis
