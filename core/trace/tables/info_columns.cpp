#include "core/trace/tables/info_columns.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "core/support/text.hpp"
#include "core/trace/timeline/json_text.hpp"
#include "core/trace/timeline/number_space.hpp"

namespace tracebay::tables {
namespace {

using timeline::Info;

std::int64_t as_count(std::uint64_t count) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(count, INT64_MAX));
}

std::string properties_text(const std::vector<timeline::Property>& properties) {
  std::vector<std::string> members;
  members.reserve(properties.size());
  for (const timeline::Property& property : properties) {
    members.push_back(concat(timeline::json_string(property.key), ":", property.json));
  }
  return members.empty() ? "" : concat("{", join(members, ","), "}");
}

std::string times_text(const std::vector<std::int64_t>& times) {
  std::vector<std::string> items(times.size());
  std::ranges::transform(times, items.begin(), [](auto time) { return std::to_string(time); });
  return items.empty() ? "" : concat("[", join(items, ","), "]");
}

void put_process(const Info& info, std::uint32_t index, Columns& out) {
  const timeline::Process& process = info.processes[index];
  const bool is_named = process.host_pid < timeline::first_spare_task_id;
  out.put("world_size", process.world_size);
  out.put("host", unless_empty(process.host));
  out.put("pid", is_named ? std::optional(process.host_pid) : std::nullopt);
  out.put("program", unless_empty(process.program));
  out.put("file", valid_utf8(process.path));
  out.put("start_ns", info.start);
  out.put("duration_ns", info.end - info.start);
  out.put("later_cycles_ns", unless_empty(times_text(process.later_cycles)));

  const auto& clock = process.clock;
  out.put("clock_offset_ns", clock ? std::optional(clock->offset_ns) : std::nullopt);
  out.put("clock_error_ns", clock ? std::optional(clock->error_ns) : std::nullopt);
  out.put("clock_drift_ppm", clock ? clock->drift_ppm : std::nullopt);

  std::uint64_t aged_out = 0;
  for (const timeline::Source& source : info.sources) {
    aged_out += source.process == index ? source.aged_out : 0;
  }
  out.put("aged_out", as_count(aged_out));
  std::vector<std::string> warnings = timeline::warnings(info);
  std::ranges::transform(warnings, warnings.begin(), valid_utf8);
  out.put("warnings", std::vector<std::string_view>(warnings.begin(), warnings.end()));
  out.put("metadata", unless_empty(properties_text(info.metadata)));
}

void put_device(const Info& info, const timeline::Device& device, Columns& out) {
  out.put("device", device.id);
  out.put("backend", info.sources[device.source].backend);
  out.put("index", device.index);
  out.put("label", unless_empty(device.label));
  out.put("name", unless_empty(device.name));
  out.put("properties", unless_empty(properties_text(device.properties)));
}

struct LossRow {
  std::uint32_t process;
  std::string backend;
  std::string_view stage;
  std::string reason;
  std::optional<std::int64_t> count;

  void operator()(Columns& out) const {
    out.put("backend", unless_empty(backend));
    out.put("stage", stage);
    out.put("reason", valid_utf8(reason));
    out.put("count", count);
  }
};

std::vector<LossRow> loss_rows(const Info& info) {
  std::vector<LossRow> rows;
  for (const timeline::Source& source : info.sources) {
    for (const bool left_out : {false, true}) {
      for (const auto& [reason, count] : left_out ? source.left_out : source.dropped) {
        if (count != 0) {
          rows.push_back({source.process, source.backend, left_out ? "left_out" : "dropped", reason,
                          as_count(count)});
        }
      }
    }
    if (source.state < 0 && source.state != TRACEBAY_UNAVAILABLE) {
      rows.push_back({source.process, source.backend, "uncounted", "failed: " + source.reason});
    }
  }
  for (const timeline::Notice& notice : info.notices) {
    if (const timeline::Source& source = info.sources[notice.source]; notice.is_loss) {
      rows.push_back({source.process, source.backend, "uncounted", notice.text});
    }
  }
  for (std::string& damage : timeline::warnings({.damage = info.damage})) {
    rows.push_back({0, "", "uncounted", std::move(damage)});
  }
  return rows;
}

}  // namespace

InfoRows info_rows(Table table, const Info& info, std::span<const std::int64_t> process_ids,
                   const Shard& shard) {
  InfoRows rows;
  const auto add = [&](std::uint32_t process, const std::function<void(Columns&)>& put_rest) {
    if (shard.holds(info.processes[process])) {
      rows.emplace_back([id = process_ids[process], rank = shard.rank, put_rest](Columns& out) {
        out.put("process", id);
        out.put("rank", rank);
        put_rest(out);
      });
    }
  };
  if (table == processes_table) {
    for (std::uint32_t process = 0; process < info.processes.size(); ++process) {
      add(process, [&info, process](Columns& out) { put_process(info, process, out); });
    }
  } else if (table == devices_table) {
    for (const timeline::Device& device : info.devices) {
      add(info.sources[device.source].process,
          [&info, &device](Columns& out) { put_device(info, device, out); });
    }
  } else {
    for (const LossRow& row : loss_rows(info)) {
      add(row.process, row);
    }
  }
  return rows;
}

Columns info_specimen(Table table) {
  const Info info{.processes = {{}}, .sources = {{}}, .devices = {{}}, .damage = {{}}};
  const std::array<std::int64_t, 1> process_ids{};
  Columns columns;
  info_rows(table, info, process_ids, {}).front()(columns);
  return columns;
}

}  // namespace tracebay::tables
