#include "core/trace/timeline/account.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#include "core/support/error.hpp"

namespace tracebay::timeline {
namespace {

// Writing keeps the order of keys. Reading must not, since that takes quadratic time.
using Out = nlohmann::ordered_json;
using In = nlohmann::json;

constexpr std::array<std::pair<std::string_view, tracebay_status>, 4> states{
    {{"attached", TRACEBAY_OK},
     {"armed", TRACEBAY_ARMED},
     {"unavailable", TRACEBAY_UNAVAILABLE},
     {"failed", TRACEBAY_FAILED}}};

template <typename Value>
void put_if_known(Out& object, const char* key, const std::optional<Value>& value) {
  if (value) {
    object[key] = *value;
  }
}

template <typename Items, typename Write>
Out list_of(const Items& items, Write write) {
  Out list = Out::array();
  std::ranges::transform(items, std::back_inserter(list), write);
  return list;
}

std::span<const In> list_at(const In& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() ? found->get_ref<const In::array_t&>() : std::span<const In>();
}

std::string text_at(const In& object, const char* key) { return object.value(key, ""); }

// A whole number from 0 to `highest`.
std::optional<std::int64_t> number_in(const In& value, std::uint64_t highest) {
  return value.is_number_unsigned() && value.get<std::uint64_t>() <= highest
             ? std::optional(value.get<std::int64_t>())
             : std::nullopt;
}

std::optional<std::int64_t> number_at(const In& object, const char* key,
                                      std::uint64_t highest = INT32_MAX) {
  return number_in(object.value(key, In()), highest);
}

template <typename Item>
std::uint32_t index_into(const std::vector<Item>& items, const In& object, const char* key) {
  const auto index = number_at(object, key);
  if (!index || *index >= std::ssize(items)) {
    throw Error(std::string("\"tracebay\" names a ") + key + " that it does not list");
  }
  return static_cast<std::uint32_t>(*index);
}

Out write_process(const Process& process) {
  Out json{{"pid", process.pid},
           {"host_pid", process.host_pid},
           {"program", process.program},
           {"host", process.host}};
  put_if_known(json, "rank", process.rank);
  put_if_known(json, "world_size", process.world_size);
  if (!process.later_cycles.empty()) {
    json["later_cycles_ns"] = process.later_cycles;
  }
  if (process.clock) {
    json["clock_offset_ns"] = process.clock->offset_ns;
    json["clock_error_ns"] = process.clock->error_ns;
    put_if_known(json, "clock_drift_ppm", process.clock->drift_ppm);
  }
  return json;
}

Process read_process(const In& json, const std::string& path) {
  Process process{number_at(json, "pid").value_or(0),
                  number_at(json, "host_pid").value_or(0),
                  text_at(json, "program"),
                  text_at(json, "host"),
                  number_at(json, "rank"),
                  number_at(json, "world_size"),
                  path};
  for (const In& start : list_at(json, "later_cycles_ns")) {
    process.later_cycles.push_back(number_in(start, latest_time).value_or(0));
  }
  std::ranges::sort(process.later_cycles);
  if (const auto error = number_at(json, "clock_error_ns", latest_time)) {
    const In offset = json.value("clock_offset_ns", In());
    const In drift = json.value("clock_drift_ppm", In());
    process.clock = {
        offset.is_number_integer() ? std::max(offset.get<std::int64_t>(), -latest_time) : 0, *error,
        drift.is_number() ? std::optional(drift.get<double>()) : std::nullopt};
  }
  return process;
}

Out write_source(const Source& source) {
  const auto* state = std::ranges::find(states.begin(), states.end() - 1, source.state,
                                        [](const auto& named) { return named.second; });
  Out json{{"name", source.backend},
           {"version", source.version},
           {"process", source.process},
           {"state", state->first},
           {"emitted", source.emitted()},
           {"written", source.written},
           {"dropped", total(source.dropped)},
           {"left_out", total(source.left_out)},
           {"dropped_by_reason", source.dropped},
           {"left_out_by_reason", source.left_out}};
  if (source.aged_out != 0) {
    json["aged_out"] = source.aged_out;
  }
  if (!source.reason.empty()) {
    json["reason"] = source.reason;
  }
  put_if_known(json, "clock_error_ns", source.clock_error_ns);
  return json;
}

Source read_source(const In& json, const Info& info) {
  const auto* state = std::ranges::find(states, text_at(json, "state"),
                                        [](const auto& named) { return named.first; });
  return {
      .backend = text_at(json, "name"),
      .version = text_at(json, "version"),
      .process = index_into(info.processes, json, "process"),
      .state = state != states.end() ? state->second : TRACEBAY_OK,
      .reason = text_at(json, "reason"),
      .written = static_cast<std::uint64_t>(number_at(json, "written", INT64_MAX).value_or(0)),
      .aged_out = static_cast<std::uint64_t>(number_at(json, "aged_out", INT64_MAX).value_or(0)),
      .dropped = json.value("dropped_by_reason", CountByReason()),
      .left_out = json.value("left_out_by_reason", CountByReason()),
      .clock_error_ns = number_at(json, "clock_error_ns", INT64_MAX)};
}

Out write_cell(const Cell& cell) {
  return std::visit(
      []<typename Value>(const Value& value) {
        if constexpr (std::is_same_v<Value, std::monostate>) {
          return Out();
        } else {
          return Out(value);
        }
      },
      cell);
}

Cell read_cell(const In& json, Type type) {
  if (json.is_number_unsigned() &&
      (type == Type::unsigned_integer || json.get<std::uint64_t>() > INT64_MAX)) {
    return json.get<std::uint64_t>();
  }
  if (json.is_number_integer() && type != Type::real) {
    return json.get<std::int64_t>();
  }
  if (json.is_number()) {
    return json.get<double>();
  }
  if (json.is_boolean()) {
    return json.get<bool>();
  }
  return json.is_null() ? Cell() : json.is_string() ? json.get<std::string>() : json.dump();
}

Out write_table(const Table& table) {
  const auto write_column = [](const Column& column) {
    Out json{{"name", column.name}, {"type", type_name(column.type)}};
    if (!column.unit.empty()) {
      json["unit"] = column.unit;
    }
    return json;
  };
  return {{"backend", table.source},
          {"title", table.title},
          {"columns", list_of(table.columns, write_column)},
          {"rows", list_of(table.rows, [](const auto& row) { return list_of(row, write_cell); })}};
}

Table read_table(const In& json, const Info& info) {
  Table table{index_into(info.sources, json, "backend"), text_at(json, "title")};
  for (const In& column : list_at(json, "columns")) {
    table.columns.push_back({text_at(column, "name"),
                             type_named(text_at(column, "type")).value_or(Type::text),
                             text_at(column, "unit")});
  }
  for (const In& row : list_at(json, "rows")) {
    if (row.size() != table.columns.size()) {
      throw Error("\"tracebay\" has a table whose rows do not fit its columns");
    }
    std::vector<Cell>& cells = table.rows.emplace_back();
    for (const In& cell : row) {
      cells.push_back(read_cell(cell, table.columns[cells.size()].type));
    }
  }
  return table;
}

}  // namespace

std::string write_account(const Info& info) {
  const auto write_device = [](const Device& device) {
    return Out{{"id", device.id},
               {"index", device.index},
               {"backend", device.source},
               {"name", device.name},
               {"label", device.label}};
  };
  const auto write_notice = [](const Notice& notice) {
    return Out{{"backend", notice.source}, {"text", notice.text}};
  };
  const auto write_unfinished = [](const Unfinished& work) {
    return Out{{"backend", work.source},
               {"name", work.name},
               {"on", work.track},
               {"since_ns", work.since}};
  };
  // Without its folder, since traces are passed around.
  const auto write_damage = [](const Damage& damage) {
    return Out{{"file", damage.path.substr(damage.path.rfind('/') + 1)},
               {"offset", damage.offset},
               {"cause", damage.cause}};
  };
  const auto write_unit = [](const Units::value_type& unit) {
    const auto& [category, name, field] = unit.first;
    return Out{{"category", category}, {"name", name}, {"field", field}, {"unit", unit.second}};
  };
  std::map<std::string, std::string_view> categories;
  for (const auto& [category, kind] : info.categories) {
    categories[category] = kind_name(kind);
  }
  Out extra_lanes = Out::array();
  for (const Lane& lane : info.lanes) {
    if (lane.thread) {
      extra_lanes.push_back({{"pid", lane.pid}, {"tid", lane.tid}, {"thread", *lane.thread}});
    }
  }
  const Out account{{"version", TRACEBAY_RELEASE},
                    {"start_ns", info.start},
                    {"end_ns", info.end},
                    {"processes", list_of(info.processes, write_process)},
                    {"backends", list_of(info.sources, write_source)},
                    {"devices", list_of(info.devices, write_device)},
                    {"extra_lanes", extra_lanes},
                    {"categories", categories},
                    {"units", list_of(info.units, write_unit)},
                    {"notices", list_of(info.notices, write_notice)},
                    {"damage", list_of(info.damage, write_damage)},
                    {"unfinished", list_of(info.unfinished, write_unfinished)},
                    {"tables", list_of(info.tables, write_table)}};
  // On one line, with the space after each colon that Kineto writes.
  std::string text = account.dump(0, ' ', false, Out::error_handler_t::replace);
  std::erase(text, '\n');
  return text;
}

Info read_account(std::string_view text, const std::string& path) {
  const In json = In::parse(text);
  Info info;
  const auto start = number_at(json, "start_ns", latest_time);
  if (const auto end = number_at(json, "end_ns", latest_time); start && end && *start <= *end) {
    info = {.start = *start, .end = *end};  // Otherwise the events tell.
  }
  for (const In& process : list_at(json, "processes")) {
    info.processes.push_back(read_process(process, path));
  }
  for (const In& backend : list_at(json, "backends")) {
    info.sources.push_back(read_source(backend, info));
  }
  for (const In& device : list_at(json, "devices")) {
    info.devices.push_back({number_at(device, "id", UINT32_MAX).value_or(0),
                            number_at(device, "index", UINT32_MAX).value_or(0),
                            index_into(info.sources, device, "backend"), text_at(device, "name"),
                            text_at(device, "label")});
  }
  for (const In& lane : list_at(json, "extra_lanes")) {
    info.lanes.push_back({.pid = number_at(lane, "pid").value_or(0),
                          .tid = number_at(lane, "tid").value_or(0),
                          .thread = number_at(lane, "thread", UINT32_MAX)});
  }
  for (const auto& [category, kind] :
       json.value("categories", std::map<std::string, std::string>())) {
    info.categories[category] = kind_named(kind).value_or(Kind::other);
  }
  for (const In& unit : list_at(json, "units")) {
    info.units[{text_at(unit, "category"), text_at(unit, "name"), text_at(unit, "field")}] =
        text_at(unit, "unit");
  }
  for (const In& notice : list_at(json, "notices")) {
    info.notices.push_back({index_into(info.sources, notice, "backend"), text_at(notice, "text")});
  }
  for (const In& damage : list_at(json, "damage")) {
    const auto offset =
        static_cast<std::uint64_t>(number_at(damage, "offset", INT64_MAX).value_or(0));
    info.damage.push_back({text_at(damage, "file"), offset, text_at(damage, "cause")});
  }
  for (const In& work : list_at(json, "unfinished")) {
    info.unfinished.push_back({index_into(info.sources, work, "backend"), text_at(work, "name"),
                               text_at(work, "on"),
                               number_at(work, "since_ns", latest_time).value_or(0)});
  }
  for (const In& table : list_at(json, "tables")) {
    info.tables.push_back(read_table(table, info));
  }
  return info;
}

}  // namespace tracebay::timeline
