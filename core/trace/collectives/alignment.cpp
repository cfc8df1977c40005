#include "core/trace/collectives/alignment.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "core/support/parallel.hpp"
#include "core/trace/collectives/host_clocks.hpp"
#include "core/trace/collectives/matching.hpp"

namespace tracebay::collectives {
namespace {

using timeline::Event;
using timeline::Timeline;
using Inputs = std::vector<std::unique_ptr<Timeline>>;

timeline::ClockEstimate estimate_of(const ClockFit& fit) {
  timeline::ClockEstimate estimate{.error_ns = fit.error};
  if (fit.follows_drift) {
    estimate.drift_ppm = 0;
  }
  if (!fit.curve.knots.empty()) {
    const auto [first, last] = std::pair(fit.curve.knots.front(), fit.curve.knots.back());
    estimate.offset_ns = fit.curve.at(first.time + (last.time - first.time) / 2);
    if (fit.follows_drift) {
      estimate.drift_ppm = 1e6 * static_cast<double>(last.offset - first.offset) /
                           static_cast<double>(last.time - first.time);
    }
  }
  return estimate;
}

class Aligned final : public timeline::Stage {
public:
  // With a fit for each of the input's processes.
  Aligned(std::unique_ptr<Timeline> input, std::span<const std::optional<ClockFit>> fits,
          Clocks how)
      : Stage(*input), owned_(std::move(input)), curves_(fits.size()) {
    for (std::uint32_t process = 0; process < fits.size(); ++process) {
      if (const std::optional<ClockFit>& fit = fits[process]) {
        adopt(*fit, how, process);
      }
    }
    for (timeline::Unfinished& work : info_.unfinished) {
      move(work.since, curves_[info_.sources[work.source].process]);
    }
    const auto [start, end] = std::pair(std::exchange(info_.start, INT64_MAX), info_.end);
    info_.end = INT64_MIN;
    for (const OffsetCurve& curve : curves_) {
      info_.start = std::min(info_.start, start - curve.at(start));
      info_.end = std::max(info_.end, end - curve.at(end));
    }
  }

  bool next(timeline::Batch& batch) override {
    if (!input_.next(batch)) {
      return false;
    }
    for (Event& event : batch.events) {
      const OffsetCurve& curve = curves_[info_.sources[event.source].process];
      move(event.start, curve);
      move(event.end, curve);
      if (event.launched != timeline::no_time) {
        move(event.launched, curve);
      }
      for (timeline::Arg& arg : event.args) {
        if (arg.type == timeline::Type::timestamp) {
          move(arg.value.i, curve);
        }
      }
    }
    return true;
  }

private:
  static void move(std::int64_t& time, const OffsetCurve& curve) {
    __builtin_sub_overflow(time, curve.at(time), &time);
  }

  void adopt(const ClockFit& fit, Clocks how, std::uint32_t process) {
    const timeline::ClockEstimate& estimate =
        info_.processes[process].clock.emplace(estimate_of(fit));
    curves_[process] =
        how == Clocks::stretched ? fit.curve : OffsetCurve{{{0, estimate.offset_ns}}};
    for (std::int64_t& start : info_.processes[process].later_cycles) {
      move(start, curves_[process]);
    }
    const auto source = std::ranges::find(info_.sources, process, &timeline::Source::process);
    if (fit.is_contradicted && source != info_.sources.end()) {
      info_.notices.push_back({static_cast<std::uint32_t>(source - info_.sources.begin()),
                               "no steady clock explains the times of its collectives, so it may "
                               "be aligned less well than its error says"});
    }
  }

  std::unique_ptr<Timeline> owned_;
  std::vector<OffsetCurve> curves_;  // By process.
};

bool needs_aligning(std::span<const timeline::Process> processes, const Hosts& hosts) {
  std::set<std::uint32_t> with_ranks;
  for (std::size_t process = 0; process < processes.size(); ++process) {
    if (processes[process].clock) {
      return false;
    }
    if (processes[process].rank) {
      with_ranks.insert(hosts.of(process));
    }
  }
  return with_ranks.size() > 1;
}

bool is_fitted(const std::optional<ClockFit>& fit) { return fit.has_value(); }

// By host. Empty if no collective synchronises.
std::vector<std::optional<ClockFit>> fit_hosts(const Inputs& inputs, const Hosts& hosts,
                                               std::span<const std::uint32_t> first_processes) {
  const auto start_of = [](const auto& input) { return input->info().start; };
  Matcher matcher(start_of(*std::ranges::min_element(inputs, {}, start_of)));
  std::mutex matching;
  for_each_in_parallel(inputs.size(), [&](std::size_t index) {
    SightingFinder finder(inputs[index]->info(), hosts, first_processes[index]);
    timeline::for_each_event(*inputs[index], [&](const Event& event) { finder.add(event); });
    const std::scoped_lock lock(matching);
    finder.finish([&](const Sighting& sighting) { matcher.add(sighting); });
  });
  HostClocks clocks(hosts);
  bool has_any = false;
  matcher.finish([&](std::span<const Sighting> collective) {
    if (timeline::synchronises(collective[0].operation)) {
      has_any = true;
      clocks.add(collective);
    }
  });
  return has_any ? clocks.finish() : std::vector<std::optional<ClockFit>>();
}

}  // namespace

bool align(Inputs& inputs, Clocks how) {
  std::vector<timeline::Process> processes;
  std::vector<std::uint32_t> first_processes;
  for (const auto& input : inputs) {
    first_processes.push_back(static_cast<std::uint32_t>(processes.size()));
    std::ranges::copy(input->info().processes, std::back_inserter(processes));
  }
  const Hosts hosts(processes);
  if (how == Clocks::own || !needs_aligning(processes, hosts)) {
    return true;
  }
  const std::vector<std::optional<ClockFit>> by_host = fit_hosts(inputs, hosts, first_processes);
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    std::vector<std::optional<ClockFit>> fits;
    while (!by_host.empty() && fits.size() < inputs[index]->info().processes.size()) {
      fits.push_back(by_host[hosts.of(first_processes[index] + fits.size())]);
    }
    if (std::ranges::any_of(fits, is_fitted)) {
      inputs[index] = std::make_unique<Aligned>(std::move(inputs[index]), fits, how);
    }
  }
  return by_host.empty() || std::ranges::any_of(by_host, is_fitted);
}

}  // namespace tracebay::collectives
