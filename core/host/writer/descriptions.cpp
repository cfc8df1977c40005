#include "core/host/writer/descriptions.hpp"

#include <unistd.h>

#include <cerrno>
#include <nlohmann/json.hpp>

#include "core/support/rank.hpp"
#include "core/support/text.hpp"

namespace tracebay::capture {
namespace {

using Json = nlohmann::ordered_json;

// Repairs texts for JSON, and adds to the description how many needed it.
class Texts {
public:
  std::string operator()(std::string_view text) {
    std::string valid = valid_utf8(text);
    repaired_ += valid != text ? 1 : 0;
    return valid;
  }

  std::string finish(Json& description) const {
    if (repaired_ != 0) {
      description["repaired"] = repaired_;
    }
    return description.dump();
  }

private:
  unsigned repaired_ = 0;
};

Json value_of(const tracebay_arg& arg, Texts& texts) {
  switch (arg.type) {
    case TRACEBAY_TYPE_INT:
      return arg.value.i;
    case TRACEBAY_TYPE_UINT:
      return arg.value.u;
    case TRACEBAY_TYPE_DOUBLE:
      return arg.value.d;
    case TRACEBAY_TYPE_BOOL:
      return arg.value.u != 0;
    default:
      return texts(arg.value.text);
  }
}

Json device_object(const tracebay_device& device, Texts& texts) {
  Json object;
  object["index"] = device.index;
  object["name"] = texts(device.name);
  object["label"] = texts(device.label);
  object["properties"] = Json::object();
  for (const tracebay_arg& property : std::span(device.properties, device.property_count)) {
    object["properties"][texts(property.key)] = value_of(property, texts);
  }
  return object;
}

Json note_of(const char* type) {
  Json note;
  note["type"] = type;
  return note;
}

}  // namespace

std::string process_description(std::span<const Source> sources) {
  Json process;
  process["pid"] = getpid();
  process["program"] = valid_utf8(program_invocation_short_name);
  process["host"] = valid_utf8(host_name());
  if (const auto rank = launcher_rank()) {
    process["rank"] = rank->rank;
    if (rank->world_size) {
      process["world_size"] = *rank->world_size;
    }
  }
  for (const Source& source : sources) {
    Json& described = process["sources"].emplace_back();
    described["name"] = source.name;
    described["version"] = valid_utf8(source.version);
  }
  return process.dump();
}

std::string segment_description(const std::string& process, std::uint32_t number,
                                std::uint64_t opened, std::span<const std::uint64_t> before) {
  Json segment = Json::parse(process);
  segment["segment"] = number;
  segment["opened"] = opened;
  segment["before"] = std::vector(before.begin(), before.end());
  return segment.dump();
}

std::string schema_description(const tracebay_schema& schema) {
  Texts texts;
  Json object;
  object["kind"] = schema.kind;
  object["shape"] = schema.shape;
  object["place"] = schema.place;
  object["flow"] = schema.flow;
  object["clock"] = schema.clock;
  object["work"] = schema.work;
  object["category"] = texts(schema.category);
  object["fields"] = Json::array();
  for (const tracebay_field& field : std::span(schema.fields, schema.field_count)) {
    Json& described = object["fields"].emplace_back();
    described["key"] = texts(field.key);
    described["type"] = field.type;
    described["flags"] = field.flags;
    described["length"] = field.length;
    if (const char* unit = schema.units ? schema.units[&field - schema.fields] : nullptr) {
      described["unit"] = texts(unit);
    }
  }
  return texts.finish(object);
}

std::string device_description(const tracebay_device& device) {
  Texts texts;
  Json object = device_object(device, texts);
  return object.dump();  // Its note has the repairs.
}

std::string track_description(const tracebay_track& track, std::uint32_t device_id) {
  Texts texts;
  Json object;
  object["device"] = device_id;
  object["stream"] = track.stream;
  object["flags"] = track.flags;
  object["tid"] = track.tid;
  object["spare_tids"] = track.spare_tids;
  object["sort_index"] = track.sort_index;
  if (track.name != nullptr) {
    object["name"] = texts(track.name);
  }
  if (track.lane_name != nullptr) {
    object["lane_name"] = texts(track.lane_name);
  }
  return texts.finish(object);
}

std::string clock_description(std::string_view name, std::uint64_t ticks_per_second,
                              std::optional<std::uint32_t> bits) {
  Json object;
  object["name"] = valid_utf8(name);
  object["ticks_per_second"] = ticks_per_second;
  if (bits) {
    object["bits"] = *bits;
  }
  return object.dump();
}

std::string state_note(tracebay_status state, std::string_view reason) {
  Json note = note_of("state");
  note["state"] = state;
  note["reason"] = valid_utf8(reason);
  return note.dump();
}

std::string notice_note(std::string_view text) {
  Json note = note_of("notice");
  note["text"] = valid_utf8(text);
  return note.dump();
}

std::string metadata_note(const tracebay_arg& entry) {
  Texts texts;
  Json note = note_of("metadata");
  note["key"] = texts(entry.key);
  note["value"] = value_of(entry, texts);
  return texts.finish(note);
}

std::string thread_note(std::uint32_t thread, std::string_view name) {
  Json note = note_of("thread");
  note["tid"] = thread;
  note["name"] = valid_utf8(name);
  return note.dump();
}

std::string device_note(const tracebay_device& device) {
  Texts texts;
  Json note = device_object(device, texts);
  note["type"] = "device";
  return texts.finish(note);
}

std::string loss_note(std::string_view reason, std::uint64_t count) {
  Json note = note_of("loss");
  note["reason"] = valid_utf8(reason);
  note["count"] = count;
  return note.dump();
}

std::string pause_note(std::uint64_t from, std::uint64_t to) {
  Json note = note_of("pause");
  note["from"] = from;
  note["to"] = to;
  return note.dump();
}

std::string end_note(const ClockSample& stopped, std::span<const std::uint64_t> written) {
  Json note = note_of("end");
  note["stopped"] =
      std::array{stopped.ticks, stopped.monotonic_raw, stopped.monotonic, stopped.realtime};
  note["written"] = std::vector(written.begin(), written.end());
  return note.dump();
}

}  // namespace tracebay::capture
