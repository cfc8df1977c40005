#include "core/trace/export/trace_properties.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>
#include <variant>

#include "core/support/json_structure.hpp"
#include "core/support/text.hpp"
#include "core/trace/timeline/json_text.hpp"

namespace tracebay::exporting {
namespace {

using timeline::Info;
using timeline::json_string;
using timeline::Property;
using Members = std::vector<Property>;

template <typename Number>
std::string number(Number value) {
  return std::to_string(value);
}

// With a space after each colon, which HTA needs to find the rank.
std::string object(const Members& members) {
  std::vector<std::string> parts;
  for (const Property& member : members) {
    parts.push_back(json_string(member.key) + ": " + member.json);
  }
  return "{" + join(parts, ", ") + "}";
}

template <typename Items, typename Describe>
std::string array(const Items& items, Describe describe) {
  std::string text = "[";
  for (const auto& item : items) {
    text += (text.size() == 1 ? "" : ", ") + describe(item);
  }
  return text + "]";
}

// Adds members without letting any take a key that is in use.
void add_foreign(Members& members, const Members& foreign, std::set<std::string> taken) {
  for (const Property& member : members) {
    taken.insert(member.key);
  }
  for (Property member : foreign) {
    while (!taken.insert(member.key).second) {
      member.key.insert(0, "user ");
    }
    members.push_back(std::move(member));
  }
}

// The text of each member of a JSON object, key included.
std::vector<std::string_view> split_members(std::string_view json) {
  std::vector<std::string_view> members;
  std::size_t start = 1;
  capture::visit_json_structure(json, [&](std::size_t at, int depth) {
    if ((depth == 1 && json[at] == ',') || depth == 0) {
      members.push_back(trimmed(json.substr(start, at - start)));
      start = at + 1;
    }
  });
  return members;
}

// An imported trace has one of its own, whose other members are taken out of the metadata.
std::string distributed_info(const Info& info, Members& metadata) {
  const auto ranked = std::ranges::find_if(
      info.processes, [](const timeline::Process& process) { return process.rank.has_value(); });
  const bool alone = ranked == info.processes.end();
  std::string text = "{\"rank\": " + number(alone ? 0 : *ranked->rank);
  if (alone || ranked->world_size) {
    text += ", \"world_size\": " + number(alone ? 1 : *ranked->world_size);
  }
  const auto own = std::ranges::find(metadata, "distributedInfo", &Property::key);
  if (own != metadata.end() && own->json.starts_with('{')) {
    for (const std::string_view member : split_members(own->json)) {
      if (!member.empty() && !member.starts_with(R"("rank")") &&
          !member.starts_with(R"("world_size")")) {
        text.append(", ").append(member);
      }
    }
    metadata.erase(own);
  }
  return text + "}";
}

std::string device_properties(const timeline::Device& device) {
  Members members{{"id", number(device.id)}, {"name", json_string(device.name)}};
  add_foreign(members, device.properties, {});
  return object(members);
}

std::string describe_process(const timeline::Process& process) {
  Members members{{"pid", number(process.pid)},
                  {"host_pid", number(process.host_pid)},
                  {"program", json_string(process.program)},
                  {"host", json_string(process.host)}};
  if (process.rank) {
    members.push_back({"rank", number(*process.rank)});
  }
  if (process.world_size) {
    members.push_back({"world_size", number(*process.world_size)});
  }
  return object(members);
}

std::string_view state_name(tracebay_status state) {
  if (state >= 0) {
    return state == TRACEBAY_ARMED ? "armed" : "attached";
  }
  return state == TRACEBAY_UNAVAILABLE ? "unavailable" : "failed";
}

std::string by_reason(const timeline::CountByReason& counts) {
  Members members;
  for (const auto& [reason, count] : counts) {
    members.push_back({reason, number(count)});
  }
  return object(members);
}

std::string describe_source(const timeline::Source& source) {
  Members members{{"name", json_string(source.backend)},
                  {"version", json_string(source.version)},
                  {"process", number(source.process)},
                  {"state", json_string(state_name(source.state))},
                  {"emitted", number(source.emitted())},
                  {"written", number(source.written)},
                  {"dropped", number(timeline::total(source.dropped))},
                  {"left_out", number(timeline::total(source.left_out))},
                  {"dropped_by_reason", by_reason(source.dropped)},
                  {"left_out_by_reason", by_reason(source.left_out)}};
  if (!source.reason.empty()) {
    members.push_back({"reason", json_string(source.reason)});
  }
  if (source.clock_error_ns) {
    members.push_back({"clock_error_ns", number(*source.clock_error_ns)});
  }
  return object(members);
}

std::string describe_device(const timeline::Device& device) {
  return object({{"id", number(device.id)},
                 {"index", number(device.index)},
                 {"backend", number(device.source)},
                 {"name", json_string(device.name)},
                 {"label", json_string(device.label)}});
}

std::string describe_categories(const Info& info) {
  Members members;
  for (const auto& [category, kind] : info.categories) {
    members.push_back({category, json_string(timeline::kind_name(kind))});
  }
  return object(members);
}

std::string describe_notice(const timeline::Notice& notice) {
  return object({{"backend", number(notice.source)}, {"text", json_string(notice.text)}});
}

// Without its folder, since traces are passed around.
std::string describe_damage(const timeline::Damage& damage) {
  return object({{"file", json_string(damage.path.substr(damage.path.rfind('/') + 1))},
                 {"offset", number(damage.offset)},
                 {"cause", json_string(damage.cause)}});
}

struct CellText {
  std::string operator()(std::monostate /*none*/) const { return "null"; }
  std::string operator()(std::int64_t value) const { return number(value); }
  std::string operator()(std::uint64_t value) const { return number(value); }
  std::string operator()(double value) const {
    return timeline::json_value(timeline::Arg::real({}, value), 0);
  }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(const std::string& value) const { return json_string(value); }
};

std::string describe_column(const timeline::Column& column) {
  return object({{"name", json_string(column.name)},
                 {"type", json_string(timeline::type_name(column.type))}});
}

std::string describe_row(const std::vector<timeline::Cell>& row) {
  return array(row, [](const timeline::Cell& cell) { return std::visit(CellText(), cell); });
}

std::string describe_table(const timeline::Table& table) {
  return object({{"backend", number(table.source)},
                 {"title", json_string(table.title)},
                 {"columns", array(table.columns, describe_column)},
                 {"rows", array(table.rows, describe_row)}});
}

std::string account(const Info& info) {
  return object({{"version", json_string(TRACEBAY_RELEASE)},
                 {"start_ns", number(info.start)},
                 {"end_ns", number(info.end)},
                 {"processes", array(info.processes, describe_process)},
                 {"backends", array(info.sources, describe_source)},
                 {"devices", array(info.devices, describe_device)},
                 {"categories", describe_categories(info)},
                 {"notices", array(info.notices, describe_notice)},
                 {"damage", array(info.damage, describe_damage)},
                 {"tables", array(info.tables, describe_table)}});
}

}  // namespace

std::vector<Property> trace_properties(const Info& info) {
  Members metadata = info.metadata;
  Members members{{"distributedInfo", distributed_info(info, metadata)},
                  {"schemaVersion", "1"},
                  {"deviceProperties", array(info.devices, device_properties)},
                  {"displayTimeUnit", json_string("ms")},
                  {"baseTimeNanoseconds", number(timeline::base_time(info))},
                  {"tracebay", account(info)}};
  // Viewers give the last three a meaning of their own.
  add_foreign(members, metadata, {"traceEvents", "systemTraceEvents", "samples", "stackFrames"});
  return members;
}

}  // namespace tracebay::exporting
