#include "core/trace/analysis/json_view.hpp"

#include <cmath>

#include "core/support/text.hpp"
#include "core/trace/analysis/counters/counter_views.hpp"
#include "core/trace/analysis/idle/idle_views.hpp"
#include "core/trace/analysis/ranks/rank_views.hpp"
#include "core/trace/analysis/text_table.hpp"
#include "core/trace/analysis/views.hpp"

namespace tracebay::analysis {
namespace {

using timeline::Cell;

// Grows only when a key changes its meaning or goes away.
constexpr std::int64_t json_format = 1;

template <typename Value>
std::optional<Value> only_if(bool known, Value value) {
  return known ? std::optional(value) : std::nullopt;
}

void write_durations(const Durations& time, JsonOutput& out) {
  out.member("count", time.count);
  out.member("total_ns", time.total);
  out.member("mean_ns", time.mean());
  out.member("min_ns", time.min);
  out.member("max_ns", time.max);
}

void write_breakdown(const Breakdown& time, JsonOutput& out) {
  const auto write_work = [&](const std::array<std::int64_t, work_count>& times) {
    for (std::size_t work = 0; work < work_count; ++work) {
      out.member(work_names[work] + std::string("_ns"), times[work]);
    }
  };
  out.member("span_ns", time.span);
  write_work(time.active);
  out.member("overlap_ns", time.overlap());
  out.member("idle_ns", time.idle());
  out.key("exposed").object([&] { write_work(time.exposed); });
}

void write_traffic(const Traffic& traffic, JsonOutput& out) {
  out.member("count", traffic.count);
  out.member("bytes", traffic.bytes);
  out.member("total_ns", traffic.time);
  out.member("gb_per_s", traffic.gb_per_s());
}

void write_totals(const Summary& summary, JsonOutput& out) {
  out.member("records", summary.records);
  const GroupTotal kernels = total_of(summary, Group::kernel);
  out.key("kernels").object([&] {
    out.member("count", kernels.count);
    out.member("total_ns", kernels.time);
  });
  Breakdown devices;
  for (const DeviceFigures& device : summary.devices) {
    devices.add(device.time);
  }
  out.key("devices").object([&] {
    out.member("count", summary.devices.size());
    out.member("span_ns", devices.span);
    out.member("busy_ns", devices.busy());
  });
  std::int64_t dropped = 0;
  std::int64_t left_out = 0;
  for (const Loss& loss : summary.loss) {
    add_to(loss.left_out ? left_out : dropped, loss.count);
  }
  out.member("dropped", dropped);
  out.member("left_out", left_out);
  out.member("aged_out", summary.aged_out);
}

void write_activities(const Summary& summary, const JsonLimits& limits, JsonOutput& out) {
  std::array<std::size_t, group_names.size()> written{};
  for (const Activity& activity : summary.activities) {
    const auto group = static_cast<std::size_t>(activity.group);
    if (written[group]++ < limits.rows) {
      out.object([&] {
        out.member("category", activity.category);
        out.member("name", activity.name);
        if (limits.short_names && !activity.short_name.empty()) {
          out.member("short_name", activity.short_name);
        }
        out.member("group", group_names[group]);
        out.member("work",
                   only_if(activity.work != no_work, work_names[activity.work % work_count]));
        write_durations(activity.time, out);
      });
    }
  }
}

void write_machines(const Summary& summary, std::size_t limit, JsonOutput& out) {
  out.key("processes").objects(first_of(summary.processes, limit), [&](const auto& process) {
    out.member("label", process.label);
    out.member("rank", process.rank);
    out.member("host", process.host);
    out.member("pid", process.pid);
    out.member("steps", process.steps.count);
    out.member("mean_step_ns", only_if(process.steps.count != 0, process.steps.mean()));
    out.member("slowest_in_steps", process.slowest_in_steps);
    out.member("wait_ns", process.wait);
    out.member("straggler", process.is_straggler);
    const auto clock = process.clock.value_or(timeline::ClockEstimate());
    out.member("clock_offset_ns", only_if(process.clock.has_value(), clock.offset_ns));
    out.member("clock_error_ns", only_if(process.clock.has_value(), clock.error_ns));
    out.member("clock_drift_ppm", clock.drift_ppm);
    write_breakdown(process.time, out);
  });
  out.key("devices").objects(first_of(summary.devices, limit), [&](const DeviceFigures& device) {
    out.member("process", device.process);
    out.member("index", device.index);
    out.member("label", device.label);
    out.member("name", device.name);
    write_breakdown(device.time, out);
  });
}

void write_copies(const Summary& summary, std::size_t limit, JsonOutput& out) {
  out.key("copies").objects(summary.copies, [&](const DirectionTraffic& copies) {
    out.member("direction", copies.direction);
    write_traffic(copies.traffic, out);
  });
  out.key("device_copies").objects(first_of(summary.device_copies, limit), [&](const auto& copies) {
    out.member("process", copies.process);
    out.member("backend", copies.backend);
    out.member("from", copies.from);
    out.member("to", copies.to);
    write_traffic(copies.traffic, out);
  });
}

void write_step(const Step& step, bool slowest_only, JsonOutput& out) {
  out.member("step", step.number);
  out.member("slowest", step.processes[step.slowest].process);
  const std::span all(step.processes);
  out.key("processes").objects(slowest_only ? all.subspan(step.slowest, 1) : all, [&](auto& part) {
    out.member("process", part.process);
    out.member("host_ns", part.host_time);
    out.member("wait_ns", part.wait);
    write_breakdown(part.time, out);
    out.member("pace", pace_names[static_cast<std::size_t>(part.pace)]);
    out.key("idle").object([&] { write_causes(part.idle, out); });
  });
}

void write_owners(const Summary& summary, std::size_t limit, JsonOutput& out) {
  const auto write_owner = [&](const OwnerFigures& owner) {
    out.member("name", owner.name);
    out.member("count", owner.count);
    out.member("host_ns", owner.host_time);
    out.member("device_count", owner.device_count);
    out.member("device_ns", owner.device_time);
    out.member("self_device_ns", owner.self_device_time);
  };
  const auto write_operator = [&](const OwnerFigures& op) {
    write_owner(op);
    out.member("backward_device_ns", op.backward_time);
    out.member("modelled_tflop_per_s", op.modelled.tflop_per_s());
    out.member("modelled_gb_per_s", op.modelled.gb_per_s());
  };
  out.key("ranges").objects(first_of(summary.ranges, limit), write_owner);
  out.key("operators").objects(first_of(summary.operators, limit), write_operator);
  out.key("shapes").objects(first_of(summary.shapes, limit), [&](const ShapeFigures& shape) {
    write_operator(shape);
    out.member("shapes", shape.shapes);
    out.member("types", shape.types);
  });
}

void write_table(const ResultTable& result, const JsonLimits& limits, JsonOutput& out) {
  const timeline::Table& table = result.content;
  out.member("backend", result.backend);
  out.member("owner", result.owner);
  out.member("title", table.title);
  out.key("columns").objects(table.columns, [&](const timeline::Column& column) {
    out.member("name", column.name);
    const std::string unit = column.type == timeline::Type::duration ? "ns" : column.unit;
    out.member("unit", only_if(!unit.empty(), unit));
  });
  out.member("row_count", table.rows.size());
  out.key("rows").array([&] {
    for (const std::vector<Cell>& row : first_of(table.rows, limits.rows)) {
      out.array([&] {
        for (const Cell& cell : row) {
          std::visit([&](const auto& content) { out.value(content); }, cell);
        }
      });
    }
  });
}

}  // namespace

JsonOutput& JsonOutput::key(std::string_view name) {
  writer_.Key(name.data(), static_cast<rapidjson::SizeType>(name.size()));
  return *this;
}

void JsonOutput::value(std::string_view text) {
  const std::string shown = shortened(text, max_text_length_);
  writer_.String(shown.data(), static_cast<rapidjson::SizeType>(shown.size()));
}

void JsonOutput::value(double number) {
  std::isfinite(number) ? writer_.Double(number) : writer_.Null();
}

void JsonOutput::object(const std::function<void()>& write_members) {
  writer_.StartObject();
  write_members();
  writer_.EndObject();
  if (file_ != nullptr) {
    std::fputs(printable_json(text()).c_str(), file_);
    buffer_.Clear();
  }
}

void JsonOutput::array(const std::function<void()>& write_items) {
  writer_.StartArray();
  write_items();
  writer_.EndArray();
}

void write_summary_members(const Summary& summary, const JsonLimits& limits, JsonOutput& out) {
  out.member("format", json_format);
  out.member("start_ns", summary.start);
  out.member("duration_ns", summary.end - summary.start);
  out.key("totals").object([&] { write_totals(summary, out); });
  write_idle_members(summary, limits, out);
  out.key("activities").array([&] { write_activities(summary, limits, out); });
  write_machines(summary, limits.machines, out);
  write_copies(summary, limits.machines, out);
  out.key("launch_delay").object([&] {
    write_durations(summary.launch_delay.time, out);
    out.member("median_ns", summary.launch_delay.median);
    out.member("p99_ns", summary.launch_delay.p99);
    out.member("early", summary.launch_delay.early);
  });
  out.key("steps").objects(first_of(summary.steps, limits.steps),
                           [&](const Step& step) { write_step(step, limits.slowest_only, out); });
  write_collectives(summary, limits.rows, out.key("collectives"));
  write_owners(summary, limits.rows, out);
  out.key("lines").objects(first_of(summary.lines, limits.rows), [&](const LineFigures& line) {
    out.member("name", line.name);
    out.member("device_count", line.device_count);
    out.member("device_ns", line.device_time);
  });
  out.key("counters").array([&] { write_counters(summary, limits, out); });
  out.key("tables").objects(first_of(summary.tables, limits.tables),
                            [&](const ResultTable& table) { write_table(table, limits, out); });
  out.key("unfinished").objects(first_of(summary.unfinished, limits.rows), [&](const auto& work) {
    out.member("process", work.process);
    out.member("name", work.name);
    out.member("on", work.track);
    out.member("since_ns", work.since);
  });
  out.key("loss").objects(first_of(summary.loss, limits.rows), [&](const Loss& loss) {
    out.member("backend", loss.backend);
    out.member("stage", loss.left_out ? "left_out" : "dropped");
    out.member("reason", loss.reason);
    out.member("count", loss.count);
  });
  out.key("notices").values(first_of(summary.notices, limits.rows));
}

void write_json(const Summary& summary, std::FILE* file) {
  JsonOutput out(file);
  out.object([&] { write_summary_members(summary, {}, out); });
  std::fputc('\n', file);
}

}  // namespace tracebay::analysis
