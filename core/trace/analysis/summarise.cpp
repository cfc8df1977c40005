#include "core/trace/analysis/summarise.hpp"

#include <map>
#include <tuple>

#include "core/trace/analysis/activities.hpp"
#include "core/trace/analysis/copies.hpp"
#include "core/trace/analysis/device_time.hpp"
#include "core/trace/analysis/launch_delay.hpp"
#include "core/trace/analysis/lines.hpp"
#include "core/trace/analysis/owners.hpp"
#include "core/trace/analysis/views.hpp"
#include "core/trace/timeline/argument_keys.hpp"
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

}  // namespace

Summary summarise(timeline::Timeline& input, std::int64_t origin) {
  const Info& info = input.info();
  Summary summary{.start = info.start,
                  .end = info.end,
                  .origin = origin,
                  .loss = loss_of(info),
                  .notices = notices_of(info),
                  .tables = tables_of(info)};
  for (const timeline::Unfinished& work : info.unfinished) {
    summary.unfinished.push_back(
        {info.sources[work.source].process, work.name, work.track, work.since - origin});
  }
  for (const timeline::Source& source : info.sources) {
    add_to(summary.aged_out,
           static_cast<std::int64_t>(std::min<std::uint64_t>(source.aged_out, INT64_MAX)));
  }
  const ProcessIndex processes(info);
  ActivityTally activities;
  DeviceTimeTally device_time(processes);
  CopyTally copies(processes);
  LaunchDelayTally launch_delay;
  OwnerTally ranges(timeline::graph_ranges_key);
  OwnerTally operators(timeline::graph_operators_key);
  LineTally lines;

  timeline::for_each_event(input, [&](const Event& event) {
    ++summary.records;
    if (event.shape != timeline::Shape::slice) {
      return;
    }
    activities.add(event);
    if (info.has_stacks) {
      lines.add(event);
    }
    if (const Work work = work_of(event); work != no_work) {
      device_time.add_work(event, work);
      ranges.add_work(event, event.range);
      operators.add_work(event, event.op);
      if (work == copy_work) {
        copies.add(event);
      }
      if (event.launched != timeline::no_time) {
        launch_delay.add(event.start - event.launched);
      }
    } else if (event.is_operator()) {
      operators.add_owner(event, event.op, true);
    } else if (event.is_range()) {
      const auto step = timeline::step_number(event);
      ranges.add_owner(event, event.range, !step);
      if (step) {
        device_time.add_step(event, *step);
      }
    }
  });

  activities.finish(summary);
  device_time.finish(summary);
  copies.finish(summary);
  launch_delay.finish(summary);
  summary.ranges = by_time(ranges.finish("ranges", summary.notices), &OwnerFigures::device_time);
  summary.operators =
      by_time(operators.finish("operators", summary.notices), &OwnerFigures::self_device_time);
  if (info.has_stacks) {
    lines.finish(summary);
  }
  processes.list_processes(summary);
  return summary;
}

std::string closing_table(timeline::Timeline& input) {
  Summary summary{.tables = tables_of(input.info())};
  ActivityTally activities;
  timeline::for_each_event(input, [&](const Event& event) {
    if (work_of(event) != no_work) {
      activities.add(event);
    }
  });
  activities.finish(summary);
  return as_closing_text(summary);
}

}  // namespace tracebay::analysis
