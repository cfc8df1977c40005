#include "core/trace/analysis/diff/comparison.hpp"

#include <cmath>
#include <set>
#include <tuple>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/trace/analysis/diff/step_figures.hpp"
#include "core/trace/analysis/kernel_names.hpp"
#include "core/trace/analysis/views.hpp"

namespace tracebay::analysis {
namespace {

// Runs differ by more than their steps show: clocks, memory and neighbours change between them.
constexpr double least_noise = 0.02;
constexpr std::size_t shortened_kernels = 1000;

std::int64_t whole(double time) { return std::llround(std::min(time, 4e18)); }

// Standard errors of the difference: more with few steps, as Student's t has it, and more for
// names, since among hundreds some would pass three by chance.
double noise_of(Topic topic, const Estimate& before, const Estimate& after) {
  const double errors = topic <= Topic::idle ? 3 : 4;
  const double freedom = std::max(static_cast<double>(before.steps + after.steps - 2), 1.0);
  return std::max(errors * (1 + 3 / freedom) * std::sqrt(before.variance + after.variance),
                  least_noise * before.mean);
}

Change change_of(Topic topic, const std::string& name, const Estimate& before,
                 const Estimate& after) {
  Change change{name, name, whole(before.mean), whole(after.mean),
                whole(noise_of(topic, before, after))};
  if (before.steps == 0 || after.steps == 0) {
    change.outcome = before.steps == 0 ? Outcome::added : Outcome::gone;
  } else if (std::abs(change.difference()) > change.noise) {
    change.outcome = change.difference() > 0 ? Outcome::slower : Outcome::faster;
  }
  return change;
}

std::vector<Change> changes_in(Topic topic, const Run& before, const Run& after) {
  std::map<std::string_view, std::array<Estimate, 2>> pairs;
  for (const Run* run : {&before, &after}) {
    for (const auto& [key, estimate] : run->figures.estimates) {
      if (key.first == topic) {
        pairs[key.second][run == &after ? 1 : 0] = estimate;
      }
    }
  }
  std::vector<Change> changes;
  for (const auto& [name, pair] : pairs) {
    if (pair[0].mean != 0 || pair[1].mean != 0 || topic == Topic::step) {
      changes.push_back(change_of(topic, std::string(name), pair[0], pair[1]));
    }
  }
  if (topic != Topic::step) {
    std::ranges::stable_sort(changes, std::greater(), [](const Change& change) {
      return std::pair(change.outcome != Outcome::same, std::abs(change.difference()));
    });
  }
  return changes;
}

void shorten_names(std::vector<Change>& kernels) {
  std::vector<std::string*> names;
  for (Change& kernel : std::span(kernels).first(std::min(kernels.size(), shortened_kernels))) {
    names.push_back(&kernel.short_name);
  }
  shorten_kernel_names(names);
}

bool has_topic(const Run& run, Topic topic) {
  const auto first = run.figures.estimates.lower_bound({topic, ""});
  return first != run.figures.estimates.end() && first->first.first == topic;
}

// Another vendor runs other kernels, and other operators below those that the program calls.
bool goes_by_outer_operators(const Comparison& result, const std::vector<Change>& kernels) {
  return result.before.devices != result.after.devices &&
         std::ranges::any_of(kernels,
                             [](const Change& kernel) { return kernel.outcome >= Outcome::added; });
}

void add_lists(Comparison& result) {
  const auto changes = [&](Topic topic) { return changes_in(topic, result.before, result.after); };
  // Otherwise every row would be new or gone, though only the way of recording differs.
  const auto if_both_have = [&](Topic topic, const char* plural) {
    const bool before_has = has_topic(result.before, topic);
    if (before_has == has_topic(result.after, topic)) {
      return changes(topic);
    }
    result.notices.push_back(concat("only ", (before_has ? result.before : result.after).name,
                                    " has ", plural, ", so those are not compared"));
    return std::vector<Change>();
  };
  std::vector<Change> kernels = changes(Topic::kernel);
  shorten_names(kernels);
  const bool outer = goes_by_outer_operators(result, kernels);
  result.lists = {
      {"step", "Step", changes(Topic::step)},
      {"breakdown", "Device time", changes(Topic::device)},
      {"idle", "Idle causes", changes(Topic::idle)},
      {"operators",
       outer ? "Operators that the program called, with all they launched"
             : "Operators, by their own device time",
       if_both_have(outer ? Topic::outer_op : Topic::op, "operators")},
      {"kernels", "Kernels and copies", std::move(kernels)},
      {"ranges", "Ranges, by device time", if_both_have(Topic::range, "ranges with device work")},
      {"ranges_on_host", "Ranges, by host time", if_both_have(Topic::range_host, "ranges")},
  };
}

void check_comparable(const Run& before, const Run& after) {
  for (const Run* run : {&before, &after}) {
    if (run->figures.estimates.empty()) {
      throw Error(run->name + " has neither steps nor device work to compare");
    }
  }
  if (before.figures.has_steps != after.figures.has_steps) {
    const auto [with, without] =
        before.figures.has_steps ? std::tie(before, after) : std::tie(after, before);
    throw Error(concat(with.name, " has steps and ", without.name,
                       " has none, so there is no common unit to compare them by"));
  }
}

}  // namespace

Run run_of(const std::string& name, Summary summary) {
  std::set<std::string> devices;
  for (const DeviceFigures& device : summary.devices) {
    devices.insert(device.name);
  }
  Run run{name, {devices.begin(), devices.end()}, 0, {}, std::move(summary.per_step)};
  if (run.figures.has_steps) {
    run.steps = run.figures.estimates[{Topic::step, usual_step_name}].steps;
  }
  for (const Loss& loss : summary.loss) {
    run.notices.push_back(describe(loss));
  }
  run.notices.insert(run.notices.end(), summary.notices.begin(), summary.notices.end());
  return run;
}

Comparison compare(Run before, Run after, std::optional<double> fail_above) {
  check_comparable(before, after);
  Comparison result{std::move(before), std::move(after), {}, {}, fail_above};
  if (!result.before.figures.has_steps) {
    result.notices.emplace_back(
        "the runs have no steps, so their totals are compared, and their noise is not known");
  } else if (std::min(result.before.steps, result.after.steps) < 2) {
    result.notices.emplace_back("a run has only one steady step, so its noise is not known");
  }
  add_lists(result);
  if (!result.before.figures.has_steps) {
    result.lists.front().changes.front().name = "total time";
  }
  for (const Change& time : result.lists.front().changes) {
    if (fail_above && !result.regression && time.outcome == Outcome::slower &&
        100 * static_cast<double>(time.difference()) >
            *fail_above * static_cast<double>(time.before)) {
      result.regression = time;
    }
  }
  return result;
}

}  // namespace tracebay::analysis
