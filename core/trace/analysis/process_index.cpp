#include "core/trace/analysis/process_index.hpp"

#include <map>
#include <tuple>

#include "core/support/text.hpp"
#include "core/trace/timeline/number_space.hpp"

namespace tracebay::analysis {
namespace {

template <typename Visit>
void for_each_mention(Summary& summary, Visit visit) {
  const auto visit_all = [&](auto&... lists) {
    (std::ranges::for_each(lists, [&](auto& item) { visit(item.process); }), ...);
  };
  visit_all(summary.unfinished, summary.devices, summary.device_copies, summary.steady_states,
            summary.gaps, summary.findings, summary.pictures, summary.series, summary.waits);
  for (Step& step : summary.steps) {
    visit_all(step.processes);
  }
}

// A trace of device work alone names no process, so its file has to stand for it.
ProcessFigures figures_of(const timeline::Process& process) {
  const bool named = process.host_pid < timeline::first_spare_task_id;
  return {.label = named ? "pid " + std::to_string(process.host_pid)
                         : valid_utf8(process.path.substr(process.path.rfind('/') + 1)),
          .rank = process.rank,
          .host = process.host,
          .pid = named ? std::optional(process.host_pid) : std::nullopt,
          .path = process.path,
          .clock = process.clock};
}

// "rank 3" where that is enough to tell the processes apart.
void give_labels(std::vector<ProcessFigures>& processes) {
  std::map<std::optional<std::int64_t>, int> rank_uses;
  for (const ProcessFigures& process : processes) {
    ++rank_uses[process.rank];
  }
  std::map<std::string, int> label_uses;
  for (ProcessFigures& process : processes) {
    if (process.rank) {
      process.label = "rank " + std::to_string(*process.rank) +
                      (rank_uses[process.rank] > 1 ? " " + process.label : "");
    }
    if (const int uses = ++label_uses[process.label]; uses > 1) {
      process.label += " #" + std::to_string(uses);
    }
  }
}

// Processes of one host have one clock, with no collective needed to tell.
void note_single_clock(std::vector<ProcessFigures>& processes) {
  const auto shares_the_first = [&](const ProcessFigures& process) {
    return !process.clock && process.host == processes[0].host && !process.host.empty();
  };
  if (std::ranges::all_of(processes, shares_the_first)) {
    for (ProcessFigures& process : processes) {
      process.clock = {.drift_ppm = 0};
    }
  }
}

void compare_processes(Summary& summary) {
  for (const DeviceFigures& device : summary.devices) {
    summary.processes[device.process].time.add(device.time);
  }
  for (const ProcessWait& wait : summary.waits) {
    summary.processes[wait.process].wait = wait.time;
    summary.processes[wait.process].is_straggler = wait.is_straggler;
  }
  for (Step& step : summary.steps) {
    std::ranges::stable_sort(step.processes, {}, &ProcessStep::process);
    for (std::size_t index = 0; index < step.processes.size(); ++index) {
      const ProcessStep& part = step.processes[index];
      summary.processes[part.process].steps.add(part.time.span);
      if (part.own_time() > step.processes[step.slowest].own_time()) {
        step.slowest = index;
      }
    }
    if (step.processes.front().process != step.processes.back().process) {
      ++summary.processes[step.processes[step.slowest].process].slowest_in_steps;
    }
  }
}

}  // namespace

ProcessIndex::ProcessIndex(const timeline::Info& info) : info_(info) {
  for (const timeline::Device& device : info.devices) {
    devices_.emplace(device.id, static_cast<std::uint32_t>(&device - info.devices.data()));
  }
}

std::int64_t ProcessIndex::vendor_index(std::int64_t id) const {
  const auto known = devices_.find(id);
  return known != devices_.end() ? info_.devices[known->second].index : id;
}

void ProcessIndex::list_processes(Summary& summary) const {
  const auto order = [&](std::size_t process) {
    const std::optional<std::int64_t>& rank = info_.processes[process].rank;
    return std::tuple(!rank, rank.value_or(0), process);
  };
  std::map<decltype(order(0)), std::size_t> places;
  for_each_mention(summary, [&](std::size_t process) { places.try_emplace(order(process)); });
  for (auto& [key, place] : places) {
    const timeline::Process& process = info_.processes[std::get<2>(key)];
    place = summary.processes.size();
    summary.processes.push_back(figures_of(process));
  }
  for_each_mention(summary, [&](std::size_t& process) { process = places.at(order(process)); });
  give_labels(summary.processes);
  note_single_clock(summary.processes);
  compare_processes(summary);
  std::ranges::stable_sort(summary.devices, {}, &DeviceFigures::process);
  std::ranges::stable_sort(summary.device_copies, {}, &DeviceTraffic::process);
  std::ranges::stable_sort(summary.series, {}, &CounterSeries::process);
  std::ranges::sort(summary.steady_states, {}, &SteadyState::process);
}

}  // namespace tracebay::analysis
