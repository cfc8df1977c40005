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

// Every export writes these for itself.
constexpr std::array<std::string_view, 2> remade_keys{"schemaVersion", "displayTimeUnit"};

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

}  // namespace

void Header::add(const std::string& key, const JsonValue& value) {
  size_ += key.size() + value.text.size();
  if (size_ > max_header_size || metadata_.size() >= max_members) {
    throw PastLimit("the keys beside \"traceEvents\" pass the limit of " +
                    std::to_string(max_header_size >> 20U) + " MiB or " +
                    std::to_string(max_members) + " keys");
  }
  std::string json =
      value.type == JsonType::string ? timeline::json_string(value.text) : valid_utf8(value.text);
  if (key == "baseTimeNanoseconds") {
    base_time = scaled_decimal(value.text, 0).value_or(-1);
    if (base_time < 0 || base_time > latest_time) {
      throw Error("\"baseTimeNanoseconds\" is not a time");
    }
  } else if (key == timeline::account_key || key == "deviceProperties" ||
             key == "distributedInfo") {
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
    if (key == timeline::account_key) {
      info_ = timeline::read_account(text, origin.path);
      for (const timeline::Device& device : info_.devices) {
        own_pids_[std::to_string(device.id)] = timeline::Place::device;
      }
      for (const timeline::Process& process : info_.processes) {
        own_pids_.emplace(std::to_string(process.pid), timeline::Place::thread);
      }
      return;
    }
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
