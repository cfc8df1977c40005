#include "core/trace/analysis/findings.hpp"

#include <cmath>
#include <functional>

#include "core/support/text.hpp"
#include "core/trace/analysis/text_table.hpp"

namespace tracebay::analysis {
namespace {

using Candidate = Findings::Candidate;

constexpr std::int64_t min_at_stake = 1'000'000;
constexpr std::size_t slow_steps = waste_count;
constexpr std::size_t throttled = waste_count + 1;
constexpr std::size_t max_name_length = 72;

struct Rule {
  const char* kind;
  std::int64_t min_percent;  // Of the steady state.
  const char* title;
  const char* advice;
};

// A rule for each Waste in its order, and then those for slow steps and for throttling.
constexpr std::array<Rule, waste_count + 2> rules{{
    {"input_stall", 5, "The device waits for input",
     "Load ahead: use more workers and prefetching, or make each batch cheaper to prepare."},
    {"gc_pauses", 5, "The device waits for Python's garbage collector",
     "Call gc.freeze() after setup, or raise gc.set_threshold() and collect between steps."},
    {"tracer_waits", 5, "The device waits for Tracebay's writer",
     "Record to a faster disk, with a larger memory_budget_mb, or with --detail light."},
    {"unexplained_idle", 20, "The device is idle, and the trace cannot say why",
     "Record the launch calls too: the activities runtime and driver, or the profiler's CPU side."},
    {"blocking_sync", 5, "The host waits for the device, and then the device for the host",
     "Read results later or less often, such as a loss every 100 steps, and drop needless waits."},
    {"launch_bound", 15, "The device finishes work faster than the host launches it",
     "Make launches larger or fewer: a bigger batch, fused kernels, torch.compile or graphs."},
    {"host_work", 10, "The device waits for other work on the host",
     "Move that work to another thread or process, or launch the device's work before it."},
    {"pageable_copies", 5, "Copies of pageable memory hold up the device",
     "Pin the host's memory and copy asynchronously, as with pin_memory and non_blocking."},
    {"exposed_communication", 10, "Communication is not hidden behind compute",
     "Start collectives earlier and on a stream of their own, or send less."},
    {"slow_steps", 5, "A few steps are far slower than the rest",
     "Look at them with --steps: checkpoints, evaluation and recompiling are the usual causes."},
    {"throttling", 5, "The device is throttled below its full clock",
     "Check its power limit, cooling and clock settings, and compare runs only at equal clocks."},
}};

// These are stalls in any step. Other waste counts in a slow step only up to its usual amount.
bool is_a_stall(std::size_t waste) { return waste <= tracer_waste; }

// So no time is at stake in two findings, but for that of throttling.
std::array<std::int64_t, rules.size()> stakes_of(const Course& course) {
  std::array<std::int64_t, rules.size()> stakes{};
  std::int64_t steady_count = 0;
  for (const Period& period : course.periods) {
    if (period.pace == Pace::steady) {
      ++steady_count;
      for (std::size_t waste = 0; waste < waste_count; ++waste) {
        add_to(stakes[waste], period.waste[waste]);
      }
    }
  }
  const auto steady = stakes;
  const std::int64_t usual_span = median_period(course).time.span;
  for (const Period& step : course.periods) {
    if (step.pace != Pace::slow) {
      continue;
    }
    std::int64_t excess = step.time.span - usual_span;
    for (std::size_t waste = 0; waste < waste_count; ++waste) {
      const std::int64_t usual = std::min(step.waste[waste], steady[waste] / steady_count);
      const std::int64_t counted = is_a_stall(waste) ? step.waste[waste] : usual;
      add_to(stakes[waste], counted);
      excess -= counted - usual;
    }
    add_to(stakes[slow_steps], std::max<std::int64_t>(excess, 0));
  }
  stakes[throttled] = course.throttling.lost;
  return stakes;
}

bool matters(const Candidate& candidate) {
  return candidate.at_stake >= min_at_stake &&
         candidate.at_stake >= candidate.out_of / 100 * rules[candidate.rule].min_percent;
}

// A rank that waits for a late one spends that time in a collective. So communication goes by the
// rank that loses least, and all else by the one that loses most.
std::optional<Candidate> worst_of(std::vector<Candidate>& candidates, std::size_t rule) {
  if (rule != communication_waste) {
    std::erase_if(candidates, std::not_fn(matters));
  }
  if (candidates.empty()) {
    return std::nullopt;
  }
  const auto [least, most] = std::ranges::minmax_element(candidates, {}, &Candidate::at_stake);
  Candidate worst = rule == communication_waste ? *least : *most;
  worst.others = candidates.size() - 1;
  return matters(worst) ? std::optional(worst) : std::nullopt;
}

std::string scene_text(const Scene& scene) {
  std::vector<std::string> parts;
  for (const std::string* name : {&scene.range, &scene.op, &scene.call}) {
    if (!name->empty()) {
      parts.push_back(shortened(*name, max_name_length));
    }
  }
  return (parts.empty() ? " outside any range" : " in " + join(parts, " > ")) +
         (scene.line.empty() ? "" : ", near " + without_upper_folders(scene.line));
}

std::string slow_steps_text(const Course& course) {
  const Period& usual = median_period(course);
  const Period& slowest = slowest_period(course);
  const auto count = std::ranges::count(course.periods, Pace::slow, &Period::pace);
  const bool is_idle =
      slowest.time.idle() - usual.time.idle() > slowest.time.busy() - usual.time.busy();
  return concat(counted(count, "step is", "steps are"), " slow. Step ",
                std::to_string(slowest.number), " took ", time_text(slowest.time.span),
                " against a median of ", time_text(usual.time.span), ", mostly ",
                is_idle ? concat("as idle time (", cause_names[main_cause(slowest.idle)], ").")
                        : "as more device work.");
}

std::string throttling_text(const Throttling& throttling) {
  const auto mhz_text = [](double mhz) { return count_text(std::llround(std::min(mhz, 1e18))); };
  const double lost = static_cast<double>(throttling.lost) / static_cast<double>(throttling.busy);
  return concat(shortened(throttling.device, max_name_length), " was throttled for ",
                time_text(throttling.busy), " of its work (",
                shortened(join(throttling.reasons, ", "), 2 * max_name_length), "), at ",
                mhz_text(throttling.max_mhz * (1 - lost)), " of ", mhz_text(throttling.max_mhz),
                " MHz on average.");
}

std::string evidence_of(const Candidate& candidate, const Course& course) {
  std::int64_t work = 0;
  std::int64_t waits = 0;
  for (const Period& period : course.periods) {
    work += period.is_past_warm_up() ? period.work_count : 0;
    waits += period.is_past_warm_up() ? period.wait_count : 0;
  }
  const SteadyState steady = steady_state_of(course, 0);
  const std::string lost = steady.steps > 1
                               ? time_text(candidate.at_stake / steady.steps) + " a step"
                               : time_text(candidate.at_stake);
  const auto example = [&] {
    const std::int64_t length = course.examples[candidate.rule].length();
    return length == 0
               ? ""
               : concat(" The longest was ", time_text(length), scene_text(candidate.scene), ".");
  };
  const auto for_each_piece = [&](std::int64_t time) {
    return time_text(time / std::max<std::int64_t>(work, 1));
  };
  switch (candidate.rule) {
    case input_waste:
      return concat("Idle for ", lost, " while the host loaded data.", example());
    case gc_waste:
      return concat("Idle for ", lost, " during collections.");
    case tracer_waste:
      return concat("Idle for ", lost, " while threads waited for room for their records.");
    case unknown_waste:
      return concat("Idle for ", lost, " before work whose launch is not in the trace.");
    case wait_waste:
      return concat("Idle for ", lost, " after ", counted(waits, "wait", "waits"),
                    " in all, which kept the host from running ahead.", example());
    case short_gap_waste:
      return concat("Idle for ", lost, " in short gaps: ", for_each_piece(candidate.at_stake),
                    " for each of ", count_text(work), " kernels and copies, which ran for ",
                    for_each_piece(steady.busy), " on average.");
    case long_gap_waste:
      return concat("Idle for ", lost, " in gaps of 1 ms or more.", example());
    case pageable_waste:
      return concat("Such copies ran for ", lost, " with no kernel beside them.");
    case communication_waste:
      return concat("Collectives ran for ", lost, " with no compute beside them.");
    case throttled:
      return throttling_text(course.throttling);
    default:
      return slow_steps_text(course);
  }
}

std::string caveat_of(const Candidate& candidate, const timeline::Info& info,
                      const Summary& summary) {
  std::vector<std::string> doubts;
  if (!summary.loss.empty() || !info.damage.empty() ||
      std::ranges::any_of(info.notices, &timeline::Notice::is_loss)) {
    doubts.emplace_back("Records were lost, so the device may have been busier than it looks.");
  }
  if (std::ranges::any_of(info.sources, [&](const timeline::Source& source) {
        return source.process == candidate.process && source.has_unsure_clock();
      })) {
    doubts.emplace_back("A device's clock is unsure, so its work may be misplaced in time.");
  }
  if (candidate.rule == throttled) {
    doubts.emplace_back("Work that waits for memory gains less from a faster clock.");
  }
  const bool blames_the_host = candidate.rule == long_gap_waste || candidate.rule == wait_waste;
  if (blames_the_host && summary.ranges.empty()) {
    doubts.emplace_back("The trace has no ranges, so waiting for input would look the same.");
  }
  if (candidate.rule == long_gap_waste && summary.lines.empty() && candidate.scene.line.empty()) {
    doubts.emplace_back("It has no Python stacks to name the line.");
  }
  if ((candidate.rule == short_gap_waste || candidate.rule == wait_waste) &&
      !summary.operators.empty()) {
    doubts.emplace_back("Recording operators slows the host, so an untraced run loses less.");
  }
  if (candidate.rule == communication_waste && candidate.others == 0) {
    doubts.emplace_back("The trace has one rank, so this may be time spent waiting for another.");
  }
  return join(doubts, " ");
}

}  // namespace

Findings::Findings(const std::vector<Course>& courses, SceneFinder& scenes) : courses_(courses) {
  std::array<std::vector<Candidate>, rules.size()> candidates;
  for (std::size_t process = 0; process < courses.size(); ++process) {
    const Course& course = courses[process];
    if (course.periods.empty()) {
      continue;
    }
    const auto stakes = stakes_of(course);
    const std::int64_t span = steady_state_of(course, process).span;
    const bool has_work = std::ranges::any_of(course.periods, &Period::work_count);
    for (std::size_t rule = has_work ? 0 : slow_steps; rule < rules.size(); ++rule) {
      candidates[rule].push_back({rule, process, stakes[rule], span});
    }
  }
  for (std::size_t rule = 0; rule < rules.size(); ++rule) {
    if (const auto worst = worst_of(candidates[rule], rule)) {
      chosen_.push_back(*worst);
    }
  }
  std::ranges::stable_sort(chosen_, std::greater(), &Candidate::at_stake);
  chosen_.resize(std::min(chosen_.size(), max_findings));
  for (Candidate& candidate : chosen_) {
    if (candidate.rule < waste_count) {
      scenes.look_for(courses[candidate.process].examples[candidate.rule], candidate.scene);
    }
  }
}

void Findings::put_into_words(const timeline::Info& info, Summary& summary) const {
  for (const Candidate& candidate : chosen_) {
    const Rule& rule = rules[candidate.rule];
    std::string evidence = evidence_of(candidate, courses_[candidate.process]);
    if (candidate.others != 0) {
      evidence += concat(" It also holds for ",
                         counted(candidate.others, "other rank", "other ranks"), ".");
    }
    summary.findings.push_back({rule.kind, rule.title, candidate.process, candidate.at_stake,
                                candidate.out_of, evidence, rule.advice,
                                caveat_of(candidate, info, summary)});
  }
}

}  // namespace tracebay::analysis
