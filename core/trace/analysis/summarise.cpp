#include "core/trace/analysis/summarise.hpp"

#include <map>
#include <tuple>

#include "core/trace/analysis/activities.hpp"
#include "core/trace/analysis/copies.hpp"
#include "core/trace/analysis/counters/counters.hpp"
#include "core/trace/analysis/device_time.hpp"
#include "core/trace/analysis/diff/step_figures.hpp"
#include "core/trace/analysis/findings.hpp"
#include "core/trace/analysis/launch_delay.hpp"
#include "core/trace/analysis/operators/lines.hpp"
#include "core/trace/analysis/operators/owners.hpp"
#include "core/trace/analysis/pictures.hpp"
#include "core/trace/analysis/ranks/straggler_finding.hpp"
#include "core/trace/timeline/argument_keys.hpp"
#include "core/trace/timeline/counters.hpp"
#include "core/trace/timeline/read_ahead.hpp"
#include "core/trace/timeline/selection.hpp"

namespace tracebay::analysis {
namespace {

using timeline::Event;
using timeline::Info;

// By backend and reason, over all processes.
std::vector<Loss> loss_of(const Info& info) {
  std::map<std::tuple<std::string, bool, std::string>, std::int64_t> counts;
  for (const timeline::Source& source : info.sources) {
    for (const bool left_out : {false, true}) {
      for (const auto& [reason, count] : left_out ? source.left_out : source.dropped) {
        const std::uint64_t most = std::numeric_limits<std::int64_t>::max();
        add_to(counts[{source.backend, left_out, reason}],
               static_cast<std::int64_t>(std::min(count, most)));
      }
    }
  }
  std::vector<Loss> loss;
  for (const auto& [key, count] : counts) {
    const auto& [backend, left_out, reason] = key;
    if (count != 0) {
      loss.push_back({backend, reason, count, left_out});
    }
  }
  return loss;
}

// The timeline's warnings, without the loss, which has its own section.
std::vector<std::string> notices_of(const Info& info) {
  Info lossless{.processes = info.processes,
                .sources = info.sources,
                .notices = info.notices,
                .damage = info.damage,
                .unfinished = info.unfinished};
  for (timeline::Source& source : lossless.sources) {
    source.dropped.clear();
    source.left_out.clear();
  }
  return timeline::warnings(lossless);
}

std::vector<ResultTable> tables_of(const Info& info) {
  std::vector<ResultTable> tables;
  for (const timeline::Table& table : info.tables) {
    const timeline::Source& source = info.sources[table.source];
    const timeline::Process& process = info.processes[source.process];
    std::string owner = source.backend;
    if (info.processes.size() > 1) {
      owner += process.rank ? ", rank " + std::to_string(*process.rank)
                            : ", pid " + std::to_string(process.host_pid);
    }
    tables.push_back({source.backend, owner, table});
  }
  return tables;
}

std::vector<OwnerFigures> by_time(std::vector<OwnerFigures> owners,
                                  std::int64_t OwnerFigures::* time) {
  std::ranges::sort(owners, [&](const OwnerFigures& a, const OwnerFigures& b) {
    return std::tie(b.*time, b.host_time, a.name) < std::tie(a.*time, a.host_time, b.name);
  });
  return owners;
}

Summary outline_of(const Info& info, std::int64_t origin) {
  Summary summary{.start = info.start,
                  .end = info.end,
                  .origin = origin,
                  .loss = loss_of(info),
                  .notices = notices_of(info),
                  .tables = tables_of(info)};
  if (const std::string clocks = timeline::describe_clocks(info.processes); !clocks.empty()) {
    summary.clocks = "Times: " + clocks;
  }
  for (const timeline::Unfinished& work : info.unfinished) {
    summary.unfinished.push_back(
        {info.sources[work.source].process, work.name, work.track, work.since - origin});
  }
  for (const timeline::Source& source : info.sources) {
    add_to(summary.aged_out,
           static_cast<std::int64_t>(std::min<std::uint64_t>(source.aged_out, INT64_MAX)));
  }
  return summary;
}

struct Tallied : DeviceTimeTally::Outcome {
  Waits waits;
  std::vector<Straggler> stragglers;
};

void list_waits(const Tallied& outcome, Summary& summary) {
  std::set<std::size_t> stragglers;
  for (const Straggler& straggler : outcome.stragglers) {
    stragglers.insert(straggler.process);
  }
  for (std::size_t process = 0; process < outcome.waits.processes.size(); ++process) {
    if (const ProcessWaits& own = outcome.waits.processes[process]; own.is_matched) {
      summary.waits.push_back({process, own.total, stragglers.contains(process)});
    }
  }
}

// All that the first reading feeds.
class Tallies {
public:
  Tallies(const ProcessIndex& processes, std::int64_t origin, Extras extras)
      : processes_(processes),
        extras_(extras),
        device_time_(processes, origin),
        copies_(processes),
        counters_(processes),
        waits_(processes.info()) {
    if (processes.info().has_stacks) {
      lines_.emplace();
    }
    if (extras != Extras::none) {
      paths_.emplace();
    }
  }

  void add(const Event& slice) {
    activities_.add(slice);
    waits_.add(slice);
    if (lines_) {
      lines_->add(slice);
    }
    if (const Work work = work_of(slice); work != no_work) {
      add_work(slice, work);
    } else if (!slice.on_device()) {
      add_host_slice(slice);
    }
  }

  void add_counters(const Event& event) {
    counters_.add(event);
    if (event.shape == timeline::Shape::counter) {
      device_time_.add_sample(event);
    }
  }

  void settle(std::int64_t records) { device_time_.settle(records); }

  Tallied finish(Summary& summary) {
    activities_.finish(summary);
    Tallied outcome{device_time_.finish(summary)};
    outcome.waits = waits_.finish(outcome.courses, summary);
    outcome.stragglers = find_stragglers(outcome.waits, outcome.courses);
    list_waits(outcome, summary);
    summary.steps = steps_of(outcome.courses);
    copies_.finish(summary);
    counters_.finish(summary);
    launch_delay_.finish(summary);
    summary.ranges =
        by_time(ranges_.finish("ranges", summary.notices).by_name, &OwnerFigures::device_time);
    auto [operators, shapes] = operators_.finish("operators", summary.notices);
    summary.operators = by_time(std::move(operators), &OwnerFigures::self_device_time);
    summary.shapes = std::move(shapes);
    if (lines_) {
      lines_->finish(summary);
    }
    if (extras_ == Extras::pictures) {
      add_frames(summary);
    } else if (extras_ == Extras::per_step) {
      StepSampler sampler(outcome.courses);
      summary.per_step = sampler.finish(
          paths_->finish([&](const PathTime& time) { sampler.add(time); }, summary.notices));
    }
    return outcome;
  }

private:
  void add_work(const Event& slice, Work work) {
    device_time_.add_work(slice, work);
    ranges_.add_work(slice, slice.range);
    operators_.add_work(slice, slice.op);
    if (work == copy_work) {
      copies_.add(slice);
    }
    if (slice.launched != timeline::no_time) {
      launch_delay_.add(slice.start - slice.launched,
                        processes_.info().sources[slice.source].clock_error_ns.value_or(0));
    }
    if (paths_) {
      paths_->add_work(slice, processes_.process_of(processes_.device_of(slice)));
    }
  }

  void add_host_slice(const Event& slice) {
    device_time_.add_host_slice(slice);
    if (slice.is_operator()) {
      operators_.add_operator(slice, processes_.process_of(slice));
      if (paths_) {
        paths_->add_operator(slice);
      }
    } else if (slice.is_range()) {
      const auto step = timeline::step_number(slice);
      ranges_.add_range(slice, !step);
      if (step) {
        device_time_.add_step(slice, *step);
      }
      if (paths_) {
        paths_->add_range(slice, processes_.process_of(slice), !step);
      }
    }
  }

  void add_frames(Summary& summary) {
    std::vector<std::int64_t> times;
    const auto add_time = [&](const PathTime& time) {
      times.resize(std::max<std::size_t>(times.size(), time.path + 1));
      add_to(times[time.path], time.on_host ? 0 : time.time);
    };
    const Paths paths = paths_->finish(add_time, summary.notices);
    summary.frames = frames_of(paths, std::move(times));
  }

  const ProcessIndex& processes_;
  Extras extras_;
  ActivityTally activities_;
  DeviceTimeTally device_time_;
  CopyTally copies_;
  CounterTally counters_;
  WaitTally waits_;
  LaunchDelayTally launch_delay_;
  OwnerTally ranges_{timeline::graph_ranges_key};
  OwnerTally operators_{timeline::graph_operators_key};
  std::optional<LineTally> lines_;
  std::optional<PathTally> paths_;
};

Tallied count_all(timeline::Timeline& input, const ProcessIndex& processes, Extras extras,
                  Summary& summary) {
  Tallies tallies(processes, summary.origin, extras);
  timeline::read_ahead(input, [&](const timeline::Batch& batch) {
    if (batch.begins_other_processes) {
      tallies.settle(summary.records);
    }
    summary.records += std::ssize(batch.events);
    for (const Event& event : batch.events) {
      if (timeline::holds_counters(event)) [[unlikely]] {
        tallies.add_counters(event);
      } else if (event.shape == timeline::Shape::slice) {
        tallies.add(event);
      }
    }
  });
  return tallies.finish(summary);
}

void add_finding(Finding finding, std::vector<Finding>& findings) {
  findings.insert(
      std::ranges::lower_bound(findings, finding.at_stake, std::greater(), &Finding::at_stake),
      std::move(finding));
  if (findings.size() > max_findings) {
    findings.erase(findings.end() - (findings.back().kind == "straggler" ? 2 : 1));
  }
}

// Only the figures show which moments deserve a closer look, so this takes a second reading.
void explain(timeline::Timeline& input, const ProcessIndex& processes, const Tallied& outcome,
             Extras extras, Summary& summary) {
  SceneFinder scenes;
  for (std::size_t gap = 0; gap < summary.gaps.size(); ++gap) {
    scenes.look_for(outcome.gap_moments[gap], summary.gaps[gap].scene);
  }
  Findings findings(outcome.courses, scenes);
  const std::vector<Course> no_courses;
  PictureTally pictures(processes, extras == Extras::pictures ? outcome.courses : no_courses);
  std::set<std::size_t> wanted;
  scenes.list_processes(wanted);
  pictures.list_processes(wanted);
  std::optional<StragglerFinding> straggler;
  if (!outcome.stragglers.empty()) {
    straggler.emplace(processes, outcome.courses, outcome.waits, outcome.stragglers);
    std::ranges::copy(straggler->compared(), std::inserter(wanted, wanted.end()));
  }
  if (!wanted.empty()) {
    input.rewind_for(wanted);
    timeline::for_each_further_event(input, [&](const Event& event) {
      if (event.shape != timeline::Shape::slice) {
        return;
      }
      pictures.add(event);
      if (straggler) {
        straggler->add(event);
      }
      if (!event.on_device()) {
        scenes.add(event, processes.process_of(event));
      }
    });
  }
  findings.put_into_words(processes.info(), summary);
  if (straggler) {
    add_finding(straggler->finish(), summary.findings);
  }
  pictures.finish(summary);
}

}  // namespace

Summary summarise(timeline::Timeline& input, std::int64_t origin, Extras extras) {
  Summary summary = outline_of(input.info(), origin);
  const ProcessIndex processes(input.info());
  const Tallied outcome = count_all(input, processes, extras, summary);
  if (extras != Extras::per_step) {
    explain(input, processes, outcome, extras, summary);
  }
  processes.list_processes(summary);
  return summary;
}

Summary summarise_work(timeline::Timeline& input) {
  Summary summary{.tables = tables_of(input.info())};
  ActivityTally activities;
  timeline::for_each_event(input, [&](const Event& event) {
    if (work_of(event) != no_work) {
      activities.add(event);
    }
  });
  activities.finish(summary);
  return summary;
}

}  // namespace tracebay::analysis
