#include <charconv>
#include <map>
#include <set>
#include <span>

#include "core/trace/analysis/counters/counter_views.hpp"
#include "core/trace/analysis/idle/idle_views.hpp"
#include "core/trace/analysis/listing.hpp"
#include "core/trace/analysis/ranks/rank_views.hpp"
#include "core/trace/analysis/views.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::size_t closing_rows = 5;
constexpr std::size_t result_rows = 200;
constexpr std::size_t max_matrix_devices = 16;

Columns breakdown_columns() {
  return {{"Compute"}, {"Comm"}, {"Copy"}, {"Memset"}, {"Overlap"}, {"Idle"}, {"Busy"}};
}

Cells breakdown_cells(const Breakdown& time) {
  Cells cells;
  for (const std::int64_t active : time.active) {
    cells.push_back(time_text(active));
  }
  return cells + Cells{time_text(time.overlap()), time_text(time.idle()),
                       percent_text(time.busy(), time.span)};
}

std::string activities_text(const Screen& screen, const Summary& summary, const std::string& title,
                            std::size_t limit, bool (*wanted)(const Activity&)) {
  std::vector<const Activity*> rows;
  std::int64_t count = 0;
  std::int64_t total = 0;
  for (const Activity& activity : summary.activities) {
    if (wanted(activity)) {
      rows.push_back(&activity);
      add_to(count, activity.time.count);
      add_to(total, activity.time.total);
    }
  }
  return listing(
      screen, title + ": " + count_text(count) + " in " + time_text(total),
      {{"Total"}, {"Share"}, {"Count"}, {"Mean"}, {"Max"}, {"Name", heads_row}}, rows, limit,
      [&](const Activity* row) {
        const Durations& time = row->time;
        return Cells{time_text(time.total),  percent_text(time.total, total),
                     count_text(time.count), time_text(time.mean()),
                     time_text(time.max),    row->short_name.empty() ? row->name : row->short_name};
      });
}

std::string devices_text(const Screen& screen, const Summary& summary) {
  const Columns columns{{"Rank", heads_row}, {"Device", heads_row}, {"Span"}};
  return listing(screen, "Devices", columns + breakdown_columns() + Columns{{"Name", left}},
                 summary.devices, list_rows, [&](const DeviceFigures& device) {
                   return Cells{process_cell(summary, device.process), device.label,
                                time_text(device.time.span)} +
                          breakdown_cells(device.time) + Cells{device.name};
                 });
}

std::string ranks_text(const Screen& screen, const Summary& summary) {
  if (summary.processes.size() < 2) {
    return {};
  }
  // Among a thousand, the first few rows must hold those that matter.
  std::vector<ProcessFigures> processes = summary.processes;
  std::ranges::stable_partition(processes, &ProcessFigures::is_straggler);
  const Columns columns{{"Rank", left}, {"Host", left}, {"Mean step"}, {"Slowest in"}, {"Waited"}};
  return listing(screen, "Ranks", columns + breakdown_columns() + Columns{{"Note", left}},
                 processes, list_rows, [](const ProcessFigures& process) {
                   Cells cells{process.label, process.host, "", "",
                               process.wait ? time_text(*process.wait) : ""};
                   if (process.steps.count != 0) {
                     cells[2] = time_text(process.steps.mean());
                     cells[3] = counted(process.slowest_in_steps, "step", "steps");
                   }
                   return cells + breakdown_cells(process.time) +
                          Cells{process.is_straggler ? "straggler" : ""};
                 });
}

std::string steps_text(const Screen& screen, const Summary& summary) {
  const Columns columns{{"Step"}, {"Slowest", left}, {"Time"}, {"Fastest"}};
  return listing(screen, "Steps",
                 columns + breakdown_columns() + Columns{{"Idle mostly", left}, {"Pace", left}},
                 summary.steps, list_rows, [&](const Step& step) {
                   const ProcessStep& slowest = step.processes[step.slowest];
                   const auto fastest =
                       std::ranges::min_element(step.processes, {}, &ProcessStep::own_time);
                   return Cells{std::to_string(step.number), process_cell(summary, slowest.process),
                                time_text(slowest.time.span),
                                step.processes.size() > 1 ? time_text(fastest->own_time()) : ""} +
                          breakdown_cells(slowest.time) +
                          Cells{slowest.time.idle() != 0 && !summary.devices.empty()
                                    ? cause_names[main_cause(slowest.idle)]
                                    : "",
                                slowest.pace != Pace::steady
                                    ? pace_names[static_cast<std::size_t>(slowest.pace)]
                                    : ""};
                 });
}

std::string bandwidth_text(const Traffic& traffic) {
  constexpr double highest = 1e18;
  const auto rate = traffic.gb_per_s();
  return rate ? bytes_text(static_cast<std::int64_t>(std::min(*rate * 1e9, highest))) + "/s" : "-";
}

std::string copies_text(const Screen& screen, const Summary& summary) {
  return listing(screen, "Copies",
                 {{"Direction", left}, {"Count"}, {"Bytes"}, {"Time"}, {"Bandwidth"}},
                 summary.copies, list_rows, [](const DirectionTraffic& copies) {
                   const Traffic& traffic = copies.traffic;
                   return Cells{copies.direction, count_text(traffic.count),
                                traffic.bytes != 0 ? bytes_text(traffic.bytes) : "-",
                                time_text(traffic.time), bandwidth_text(traffic)};
                 });
}

// `copies` are those of one process and backend.
std::string matrix_text(const Screen& screen, const Summary& summary,
                        std::span<const DeviceTraffic> copies) {
  std::set<std::int64_t> sources;
  std::set<std::int64_t> targets;
  std::map<std::pair<std::int64_t, std::int64_t>, std::string> cells;
  for (const DeviceTraffic& copy : copies) {
    sources.insert(copy.from);
    targets.insert(copy.to);
    cells[{copy.from, copy.to}] =
        bytes_text(copy.traffic.bytes) + " at " + bandwidth_text(copy.traffic);
  }
  std::string title = "Device to device";
  for (const std::string& owner : {process_cell(summary, copies[0].process), copies[0].backend}) {
    title += owner.empty() ? "" : ", " + owner;
  }
  if (targets.size() > max_matrix_devices) {
    return listing(screen, title, {{"From"}, {"To"}, {"Copied"}},
                   std::vector(cells.begin(), cells.end()), list_rows, [](const auto& cell) {
                     const auto [from, to] = cell.first;
                     return Cells{std::to_string(from), std::to_string(to), cell.second};
                   });
  }
  Columns columns{{"From"}};
  for (const std::int64_t to : targets) {
    columns.push_back({"To " + std::to_string(to)});
  }
  return listing(screen, title, columns, std::vector(sources.begin(), sources.end()), list_rows,
                 [&](std::int64_t from) {
                   Cells row{std::to_string(from)};
                   for (const std::int64_t to : targets) {
                     row.push_back(cells.try_emplace({from, to}, "-").first->second);
                   }
                   return row;
                 });
}

std::string matrices_text(const Screen& screen, const Summary& summary, std::size_t top_rows) {
  std::string text;
  std::size_t count = 0;
  for (std::span rest(summary.device_copies); !rest.empty(); ++count) {
    const auto end = std::ranges::find_if(rest, [&](const DeviceTraffic& copy) {
      return copy.process != rest[0].process || copy.backend != rest[0].backend;
    });
    text += count < top_rows ? matrix_text(screen, summary, {rest.begin(), end}) : "";
    rest = {end, rest.end()};
  }
  return text + more_text(count, top_rows);
}

std::string launch_delay_text(const Screen& screen, const LaunchDelay& delay) {
  if (delay.time.count == 0) {
    return {};
  }
  TextTable table({{"Count"}, {"Min"}, {"Median"}, {"Mean"}, {"99%"}, {"Max"}});
  table.add({count_text(delay.time.count), time_text(delay.time.min), time_text(delay.median),
             time_text(delay.time.mean()), time_text(delay.p99), time_text(delay.time.max)});
  return heading(screen, "Launch delay") + table.text(screen);
}

std::string rate_cell(std::optional<double> rate) {
  return rate ? figure_text(std::min(*rate, 1e18)) : "";
}

Columns owner_columns() {
  return {{"Device"}, {"Self"},     {"Backward"}, {"Host"},
          {"Count"},  {"TFLOP/s*"}, {"GB/s*"},    {"Name", heads_row}};
}

Cells owner_cells(const OwnerFigures& owner) {
  return {time_text(owner.device_time),
          time_text(owner.self_device_time),
          time_cell(owner.backward_time),
          time_text(owner.host_time),
          count_text(owner.count),
          rate_cell(owner.modelled.tflop_per_s()),
          rate_cell(owner.modelled.gb_per_s()),
          owner.name};
}

template <typename Owner>
std::string model_note(const Screen& screen, const std::vector<Owner>& owners, std::size_t rows) {
  const auto is_modelled = [](const Owner& owner) { return owner.modelled.time != 0; };
  return std::ranges::any_of(first_of(owners, rows), is_modelled)
             ? screen.line("* modelled from the shapes, not measured", 2)
             : "";
}

std::string owners_text(const Screen& screen, const Summary& summary, std::size_t rows) {
  return listing(screen, "Ranges", owner_columns(), summary.ranges, rows, owner_cells) +
         listing(screen, "Operators", owner_columns(), summary.operators, rows, owner_cells) +
         model_note(screen, summary.operators, rows) +
         listing(screen, "Operators by shape",
                 owner_columns() + Columns{{"Inputs", left}, {"Type", left}}, summary.shapes, rows,
                 [](const ShapeFigures& shape) {
                   return owner_cells(shape) + Cells{shortened(shape.shapes, 48),
                                                     shape.types.substr(0, shape.types.find(','))};
                 }) +
         model_note(screen, summary.shapes, rows);
}

std::string lines_text(const Screen& screen, const std::vector<LineFigures>& lines,
                       std::size_t top_rows) {
  return listing(screen, "Python lines", {{"Device"}, {"Count"}, {"Line", heads_row}}, lines,
                 top_rows, [](const LineFigures& line) {
                   return Cells{time_text(line.device_time), count_text(line.device_count),
                                without_upper_folders(line.name)};
                 });
}

struct CellText {
  std::string operator()(std::monostate /*none*/) const { return "-"; }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(std::integral auto value) const { return std::to_string(value); }
  std::string operator()(double value) const {
    std::array<char, 32> text{};
    return {text.data(),
            std::to_chars(text.begin(), text.end(), value, std::chars_format::general, 6).ptr};
  }
};

std::string cell_text(const timeline::Cell& cell, const timeline::Column& column) {
  const auto* time = std::get_if<std::int64_t>(&cell);
  const bool is_duration = column.type == timeline::Type::duration && time != nullptr && *time >= 0;
  return is_duration ? time_text(*time) : std::visit(CellText{}, cell);
}

std::string results_text(const Screen& screen, const Summary& summary) {
  std::string text;
  for (const ResultTable& result : summary.tables) {
    const timeline::Table& table = result.content;
    Columns columns;
    for (const timeline::Column& column : table.columns) {
      columns.push_back(
          {with_unit(column.name, column.type != timeline::Type::duration ? column.unit : ""),
           column.type == timeline::Type::text ? left : TextTable::right});
    }
    text += listing(with_width(screen), table.title + " (" + result.owner + ")", columns,
                    table.rows, result_rows, [&](const std::vector<timeline::Cell>& row) {
                      Cells cells;
                      for (const timeline::Column& column : table.columns) {
                        cells.push_back(cell_text(row.at(cells.size()), column));
                      }
                      return cells;
                    });
  }
  return text;
}

std::string unfinished_text(const Screen& screen, const Summary& summary, std::size_t top_rows) {
  return listing(screen, "Unfinished work",
                 {{"For"}, {"Process", left}, {"On", left}, {"Name", heads_row}},
                 summary.unfinished, top_rows, [&](const UnfinishedWork& work) {
                   const std::int64_t age = summary.end - summary.origin - work.since;
                   return Cells{time_text(std::max<std::int64_t>(age, 0)),
                                summary.processes[work.process].label, work.track, work.name};
                 });
}

std::string loss_text(const Screen& screen, const Summary& summary) {
  std::string text = summary.loss.empty() ? "" : heading(screen, "Loss");
  for (const Loss& loss : summary.loss) {
    text += screen.styled(Style::bad, screen.line(describe(loss), 2));
  }
  return text;
}

}  // namespace

std::string describe(const Loss& loss) {
  return loss.backend + ": " + counted(loss.count, "record", "records") +
         (loss.left_out ? " left out: " : " dropped: ") + loss.reason;
}

std::string as_text(const Screen& screen, const Summary& summary, std::size_t top_rows) {
  std::string text =
      screen.line(counted(summary.records, "record", "records") + " over " +
                  time_text(summary.end - summary.start) + ", " +
                  counted(summary.devices.size(), "device", "devices") + ", " +
                  counted(summary.processes.size(), "process", "processes") +
                  (summary.loss.empty() && summary.notices.empty() ? ", no loss reported" : ""));
  if (summary.aged_out != 0) {
    text += screen.line(counted(summary.aged_out, "older record has", "older records have") +
                        " aged out");
  }
  text += summary.clocks.empty() ? "" : screen.line(summary.clocks);
  text += steady_state_text(screen, summary) + findings_text(screen, summary);
  text += activities_text(screen, summary, "Kernels", top_rows,
                          [](const Activity& row) { return row.group == Group::kernel; });
  text += activities_text(screen, summary, "API calls", top_rows,
                          [](const Activity& row) { return row.group == Group::api; });
  return text + devices_text(screen, summary) + idle_text(screen, summary, list_rows, top_rows) +
         copies_text(screen, summary) + matrices_text(screen, summary, top_rows) +
         launch_delay_text(screen, summary.launch_delay) + ranks_text(screen, summary) +
         collectives_text(screen, summary, top_rows) + steps_text(screen, summary) +
         owners_text(screen, summary, top_rows) + lines_text(screen, summary.lines, top_rows) +
         counters_text(screen, summary, top_rows) + results_text(screen, summary) +
         unfinished_text(screen, summary, top_rows) + loss_text(screen, summary);
}

std::string as_closing_text(const Screen& screen, const Summary& summary) {
  return findings_text(screen, summary) +
         activities_text(screen, summary, "Device work", closing_rows,
                         [](const Activity& row) { return row.work != no_work; }) +
         results_text(screen, summary);
}

}  // namespace tracebay::analysis
