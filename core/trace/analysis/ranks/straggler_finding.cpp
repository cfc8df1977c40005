#include "core/trace/analysis/ranks/straggler_finding.hpp"

#include <set>

#include "core/support/text.hpp"
#include "core/trace/analysis/kernel_names.hpp"
#include "core/trace/analysis/text_table.hpp"
#include "core/trace/timeline/selection.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::size_t max_compared_names = 20'000;
constexpr std::size_t max_culprit_length = 72;

}  // namespace

StragglerFinding::StragglerFinding(const ProcessIndex& processes,
                                   const std::vector<Course>& courses, const Waits& waits,
                                   const std::vector<Straggler>& stragglers)
    : processes_(processes),
      courses_(courses),
      waits_(waits),
      stragglers_(stragglers),
      worst_(stragglers.front()) {
  for (std::size_t side = 0; worst_.is_by_step && side < 2; ++side) {
    step_counts_[side] = steady_state_of(courses[compared()[side]], 0).steps;
  }
}

void StragglerFinding::add(const timeline::Event& slice) {
  const std::uint32_t process = processes_.process_of(slice);
  if ((process != worst_.process && process != worst_.peer) ||
      slice.kind == timeline::Kind::communication || slice.on_device() != slice.is_work() ||
      timeline::is_host_collective(slice) || timeline::step_number(slice)) {
    return;
  }
  if (worst_.is_by_step) {
    const Course& course = courses_[process];
    const std::uint32_t step =
        course.open_at(slice.launched != timeline::no_time ? slice.launched : slice.start);
    if (step == no_index || !course.periods[step].is_past_warm_up()) {
      return;
    }
  }
  const std::size_t side = process == worst_.process ? 0 : 1;
  add_to(all_work_[side], slice.is_work() ? slice.duration() : 0);
  TimesByName& names = slice.is_work() ? work_ : host_;
  auto known = names.find(slice.name.text());
  if (known == names.end() && names.size() < max_compared_names) {
    known = names.emplace(slice.name.text(), Times{}).first;
  }
  if (known != names.end()) {
    add_to(known->second[side], slice.duration());
  }
}

std::int64_t StragglerFinding::excess(const Times& times) const {
  return times[0] / step_counts_[0] - times[1] / step_counts_[1];
}

std::string StragglerFinding::contrast(const Times& times) const {
  return concat(time_text(times[0] / step_counts_[0]), worst_.is_by_step ? " a step" : "",
                ", against ", time_text(times[1] / step_counts_[1]), " on ",
                timeline::owner(processes_.info().processes[worst_.peer]));
}

// Of the names that explain half of the cost, and nearly as much as any does, the innermost.
const StragglerFinding::TimesByName::value_type* StragglerFinding::culprit_among(
    const TimesByName& names) const {
  std::int64_t needed = worst_.cost / (worst_.is_by_step ? worst_.periods : 1) / 2;
  for (const auto& [name, times] : names) {
    needed = std::max(needed, excess(times) / 4 * 3);
  }
  const TimesByName::value_type* culprit = nullptr;
  for (const auto& entry : names) {
    if (excess(entry.second) >= needed && (culprit == nullptr || entry.second < culprit->second)) {
      culprit = &entry;
    }
  }
  return culprit;
}

std::string StragglerFinding::meanwhile() const {
  if (culprit_among({{"", all_work_}}) != nullptr) {
    const auto* culprit = culprit_among(work_);
    std::string name = culprit != nullptr ? culprit->first : "";
    shorten_kernel_names(std::array{&name});
    return concat("Its kernels and copies ran for ", contrast(all_work_),
                  name.empty() ? "."
                               : concat("; most of the difference is in ",
                                        shortened(name, max_culprit_length), "."));
  }
  if (const auto* culprit = culprit_among(host_)) {
    return concat("It was in ", shortened(culprit->first, max_culprit_length), " for ",
                  contrast(culprit->second), ".");
  }
  return "No one range, operator or kernel took that much longer there; --detail full or ranges "
         "of your own may show where its host spent the time.";
}

std::string StragglerFinding::company() const {
  if (stragglers_.size() == 1) {
    return {};
  }
  std::set<std::string> hosts;
  for (const Straggler& straggler : stragglers_) {
    hosts.insert(processes_.info().processes[straggler.process].host);
  }
  const bool is_one_host = hosts.size() == 1 && !hosts.begin()->empty() &&
                           !hosts.contains(processes_.info().processes[worst_.peer].host);
  return concat(
      " ", counted(stragglers_.size() - 1, "other rank is", "other ranks are"), " late too",
      is_one_host ? ", all on " + shortened(*hosts.begin(), max_culprit_length) : "", ".");
}

std::string StragglerFinding::caveat() const {
  std::vector<std::string> doubts;
  const auto traced = std::ranges::count_if(waits_.processes, &ProcessWaits::is_matched);
  if (const auto world = processes_.info().processes[worst_.process].world_size; world > traced) {
    doubts.push_back(concat("Only ", count_text(traced), " of ", count_text(world.value_or(0)),
                            " ranks are compared, and another may be later still."));
  }
  if (waits_.processes[worst_.process].is_matched_by_order) {
    doubts.emplace_back(
        "The trace names no communicator, so order and time matched the collectives.");
  }
  return join(doubts, " ");
}

Finding StragglerFinding::finish() const {
  const std::string cost =
      worst_.is_by_step
          ? concat(time_text(worst_.cost / worst_.periods), " a step for it; it was late in ",
                   count_text(worst_.late_periods), " of ", count_text(worst_.periods), " steps. ")
          : concat(time_text(worst_.cost), " for it. ");
  return {"straggler",
          "The other ranks wait for a straggler",
          worst_.process,
          worst_.cost,
          worst_.out_of,
          concat("They waited ", cost, meanwhile(), company()),
          "Check that rank's device and host, and whether it gets more data or extra duties.",
          caveat()};
}

}  // namespace tracebay::analysis
