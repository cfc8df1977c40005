#include "core/trace/export/trace_properties.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/support/text.hpp"
#include "core/trace/timeline/account.hpp"
#include "core/trace/timeline/json_text.hpp"

namespace tracebay::exporting {
namespace {

using timeline::Info;
using timeline::json_string;
using timeline::Property;
using Members = std::vector<Property>;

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

// HTA looks for the space after "rank":. An imported trace's other members are in its metadata.
std::string distributed_info(const Info& info, Members& metadata) {
  const auto ranked = std::ranges::find_if(
      info.processes, [](const timeline::Process& process) { return process.rank.has_value(); });
  const bool alone = ranked == info.processes.end();
  std::string text = "{\"rank\": " + std::to_string(alone ? 0 : *ranked->rank);
  if (alone || ranked->world_size) {
    text += ", \"world_size\": " + std::to_string(alone ? 1 : *ranked->world_size);
  }
  const auto own = std::ranges::find(metadata, "distributedInfo", &Property::key);
  nlohmann::json others =
      own != metadata.end() ? nlohmann::json::parse(own->json, nullptr, false) : nullptr;
  if (!others.is_object()) {
    return text + "}";
  }
  metadata.erase(own);
  others.erase("rank");
  others.erase("world_size");
  return text + (others.empty() ? "" : ", ") + others.dump().substr(1);
}

std::string device_properties(const Info& info) {
  std::vector<std::string> devices;
  for (const timeline::Device& device : info.devices) {
    Members members{{"id", std::to_string(device.id)}, {"name", json_string(device.name)}};
    add_foreign(members, device.properties, {});
    std::vector<std::string> parts;
    for (const Property& member : members) {
      parts.push_back(json_string(member.key) + ": " + member.json);
    }
    devices.push_back("{" + join(parts, ", ") + "}");
  }
  return "[" + join(devices, ", ") + "]";
}

}  // namespace

std::vector<Property> trace_properties(const Info& info) {
  Members metadata = info.metadata;
  Members members{{"distributedInfo", distributed_info(info, metadata)},
                  {"schemaVersion", "1"},
                  {"deviceProperties", device_properties(info)},
                  {"displayTimeUnit", json_string("ms")},
                  {"baseTimeNanoseconds", std::to_string(timeline::base_time(info))},
                  {std::string(timeline::account_key), timeline::write_account(info)}};
  // Viewers give the last three a meaning of their own.
  add_foreign(members, metadata, {"traceEvents", "systemTraceEvents", "samples", "stackFrames"});
  return members;
}

}  // namespace tracebay::exporting
