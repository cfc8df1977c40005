#include "core/trace/input/kineto/header.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/support/text.hpp"
#include "core/trace/input/kineto/decimal.hpp"
#include "core/trace/input/kineto/rows.hpp"
#include "core/trace/timeline/json_text.hpp"

namespace tracebay::import {
namespace {

using Json = nlohmann::json;
using timeline::Info;
using timeline::Kind;
using timeline::Type;

// Every export writes these for itself.
constexpr std::array<std::string_view, 2> remade_keys{"schemaVersion", "displayTimeUnit"};

// The enumerator up to `last` that has this name.
template <typename Enum, typename NameOf>
Enum named(const Json& name, NameOf name_of, Enum last, Enum otherwise) {
  for (int number = 0; number <= static_cast<int>(last); ++number) {
    if (name.get<std::string>() == name_of(static_cast<Enum>(number))) {
      return static_cast<Enum>(number);
    }
  }
  return otherwise;
}

const Json& member(const Json& object, const char* key) {
  static const Json none;
  const auto found = object.find(key);
  return found != object.end() ? *found : none;
}

std::string text_of(const Json& object, const char* key) {
  const Json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : std::string();
}

// A whole number from 0 to `highest`.
std::optional<std::int64_t> number_of(const Json& object, const char* key,
                                      std::uint64_t highest = INT32_MAX) {
  const Json& value = member(object, key);
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > highest) {
    return std::nullopt;
  }
  return value.get<std::int64_t>();
}

template <typename Item>
std::uint32_t index_into(const std::vector<Item>& items, const Json& object, const char* key) {
  const auto index = number_of(object, key);
  if (!index || *index >= std::ssize(items)) {
    throw Error(std::string("\"tracebay\" names a ") + key + " that it does not list");
  }
  return static_cast<std::uint32_t>(*index);
}

timeline::CountByReason counts_of(const Json& object, const char* key) {
  const Json& counts = member(object, key);
  return counts.is_null() ? timeline::CountByReason() : counts.get<timeline::CountByReason>();
}

timeline::Source source_of(const Json& json, const Info& info) {
  const std::string state = text_of(json, "state");
  return {.backend = text_of(json, "name"),
          .version = text_of(json, "version"),
          .process = index_into(info.processes, json, "process"),
          .state = state == "armed"         ? TRACEBAY_ARMED
                   : state == "unavailable" ? TRACEBAY_UNAVAILABLE
                   : state == "failed"      ? TRACEBAY_FAILED
                                            : TRACEBAY_OK,
          .reason = text_of(json, "reason"),
          .written = static_cast<std::uint64_t>(number_of(json, "written", INT64_MAX).value_or(0)),
          .dropped = counts_of(json, "dropped_by_reason"),
          .left_out = counts_of(json, "left_out_by_reason"),
          .clock_error_ns = number_of(json, "clock_error_ns", INT64_MAX)};
}

timeline::Cell cell_of(const Json& json, Type type) {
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
  return json.is_null()     ? timeline::Cell()
         : json.is_string() ? json.get<std::string>()
                            : json.dump();
}

timeline::Table table_of(const Json& json, const Info& info) {
  timeline::Table table{index_into(info.sources, json, "backend"), text_of(json, "title")};
  for (const Json& column : json.at("columns")) {
    const Type type = named(column.at("type"), timeline::type_name, Type::duration, Type::text);
    table.columns.push_back({text_of(column, "name"), type});
  }
  for (const Json& row : json.at("rows")) {
    if (row.size() != table.columns.size()) {
      throw Error("\"tracebay\" has a table whose rows do not fit its columns");
    }
    std::vector<timeline::Cell>& cells = table.rows.emplace_back();
    for (const Json& cell : row) {
      cells.push_back(cell_of(cell, table.columns[cells.size()].type));
    }
  }
  return table;
}

Info own_info(const Json& json, const std::string& path) {
  Info info{.start = number_of(json, "start_ns", latest_time).value_or(0)};
  info.end = std::max(info.start, number_of(json, "end_ns", latest_time).value_or(0));
  for (const Json& process : member(json, "processes")) {
    info.processes.push_back({number_of(process, "pid").value_or(0),
                              number_of(process, "host_pid").value_or(0),
                              text_of(process, "program"), text_of(process, "host"),
                              number_of(process, "rank"), number_of(process, "world_size"), path});
  }
  for (const Json& backend : member(json, "backends")) {
    info.sources.push_back(source_of(backend, info));
  }
  for (const Json& device : member(json, "devices")) {
    info.devices.push_back({number_of(device, "id", UINT32_MAX).value_or(0),
                            number_of(device, "index", UINT32_MAX).value_or(0),
                            index_into(info.sources, device, "backend"), text_of(device, "name"),
                            text_of(device, "label")});
  }
  for (const auto& category : member(json, "categories").items()) {
    info.categories[category.key()] =
        named(category.value(), timeline::kind_name, Kind::range, Kind::other);
  }
  for (const Json& notice : member(json, "notices")) {
    info.notices.push_back({index_into(info.sources, notice, "backend"), text_of(notice, "text")});
  }
  for (const Json& damage : member(json, "damage")) {
    const auto offset =
        static_cast<std::uint64_t>(number_of(damage, "offset", INT64_MAX).value_or(0));
    info.damage.push_back({text_of(damage, "file"), offset, text_of(damage, "cause")});
  }
  for (const Json& table : member(json, "tables")) {
    info.tables.push_back(table_of(table, info));
  }
  return info;
}

}  // namespace

void Header::add(const std::string& key, const JsonValue& value) {
  size_ += key.size() + value.text.size();
  if (size_ > max_header_size || metadata_.size() >= max_members) {
    throw Error("the keys beside \"traceEvents\" pass the limit of " +
                std::to_string(max_header_size >> 20U) + " MiB or " + std::to_string(max_members) +
                " keys");
  }
  std::string json =
      value.type == JsonType::string ? timeline::json_string(value.text) : valid_utf8(value.text);
  if (key == "baseTimeNanoseconds") {
    base_time = scaled_decimal(value.text, 0).value_or(-1);
    if (base_time < 0 || base_time > latest_time) {
      throw Error("\"baseTimeNanoseconds\" is not a time");
    }
  } else if (key == "tracebay" || key == "deviceProperties" || key == "distributedInfo") {
    interpret(key, json);
  } else if (std::ranges::find(remade_keys, key) == remade_keys.end()) {
    if (key == "host_name" && value.type == JsonType::string) {
      origin.host = valid_utf8(value.text.substr(0, max_row_name_length));
    }
    keep(key, std::move(json));
  }
}

void Header::keep(const std::string& key, std::string json) {
  std::erase_if(metadata_, [&](const timeline::Property& known) { return known.key == key; });
  metadata_.push_back({key, std::move(json)});
}

void Header::interpret(const std::string& key, const std::string& text) {
  // These keys are parsed into a tree, where a value costs many times its text.
  value_count_ += static_cast<std::size_t>(std::ranges::count_if(
      text, [](char letter) { return letter == ',' || letter == '[' || letter == '{'; }));
  if (value_count_ > max_header_values) {
    throw Error("\"" + key + "\" has more than the limit of " + std::to_string(max_header_values) +
                " values");
  }
  try {
    Json json = Json::parse(text);
    if (key == "distributedInfo") {
      origin.rank = number_of(json, "rank");
      origin.world_size = number_of(json, "world_size");
      if (json.is_object()) {  // Without these two, the ranks of a job agree on it.
        json.erase("rank");
        json.erase("world_size");
      }
      if (!json.empty()) {
        keep(key, json.dump());
      }
    } else if (key == "tracebay") {
      info_ = own_info(json, origin.path);

    } else {
      for (const Json& entry : json) {
        if (const auto id = number_of(entry, "id", UINT32_MAX)) {
          timeline::Device device{.id = *id, .index = *id, .name = text_of(entry, "name")};
          for (const auto& property : entry.items()) {
            if (property.key() != "id" && property.key() != "name") {
              device.properties.push_back({property.key(), property.value().dump()});
            }
          }
          listed_devices_[*id] = std::move(device);
        }
      }
    }
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error("\"" + key + "\" cannot be read:" + std::string(cause.substr(cause.find(']') + 1)));
  }
}

Info Header::finish() {
  for (timeline::Device& device : info_.devices) {
    if (auto listed = listed_devices_.extract(device.id)) {
      device.properties = std::move(listed.mapped().properties);
    }
  }
  if (info_.sources.empty()) {
    for (auto& [id, device] : listed_devices_) {
      info_.devices.push_back(std::move(device));
    }
  }
  info_.metadata = std::move(metadata_);
  return std::move(info_);
}

}  // namespace tracebay::import
