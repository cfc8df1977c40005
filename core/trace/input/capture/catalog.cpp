#include "core/trace/input/capture/catalog.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#include "core/support/text.hpp"
#include "core/trace/input/capture/json_structure.hpp"

namespace tracebay::capture {
namespace {

using Json = nlohmann::ordered_json;

template <typename Number>
std::optional<Number> number_in(const Json& value) {
  const bool fits =
      value.is_number_unsigned()
          ? std::in_range<Number>(value.get<std::uint64_t>())
          : value.is_number_integer() && std::in_range<Number>(value.get<std::int64_t>());
  return fits ? std::optional(value.get<Number>()) : std::nullopt;
}

// An object whose missing or mistyped members read as nothing.
class Object {
public:
  explicit Object(const Json& value) : value_(value) {}

  [[nodiscard]] const Json* member(const char* key) const {
    const auto found = value_.find(key);
    return found == value_.end() ? nullptr : &*found;
  }

  template <typename Number>
  [[nodiscard]] std::optional<Number> find_number(const char* key) const {
    const Json* value = member(key);
    return value != nullptr ? number_in<Number>(*value) : std::nullopt;
  }
  template <typename Number = std::uint32_t>
  [[nodiscard]] Number number(const char* key) const {
    return find_number<Number>(key).value_or(0);
  }

  [[nodiscard]] std::optional<std::string> find_text(const char* key) const {
    const Json* value = member(key);
    return value != nullptr && value->is_string() ? std::optional(value->get<std::string>())
                                                  : std::nullopt;
  }
  [[nodiscard]] std::string text(const char* key) const { return find_text(key).value_or(""); }

  [[nodiscard]] std::span<const Json> array(const char* key) const {
    const Json* value = member(key);
    return value != nullptr && value->is_array() ? value->get_ref<const Json::array_t&>()
                                                 : std::span<const Json>();
  }

  [[nodiscard]] std::vector<std::uint64_t> numbers(const char* key) const {
    std::vector<std::uint64_t> values;
    for (const Json& item : array(key)) {
      values.push_back(number_in<std::uint64_t>(item).value_or(0));
    }
    return values;
  }

  [[nodiscard]] bool flag(const char* key) const {
    const Json* value = member(key);
    return value != nullptr && *value == true;
  }

  [[nodiscard]] std::optional<ClockSample> clock(const char* key) const {
    const std::vector<std::uint64_t> times = numbers(key);
    return times.size() >= 4 ? std::optional(ClockSample{times[0], times[1], times[2], times[3]})
                             : std::nullopt;
  }

private:
  const Json& value_;
};

// Checked before parsing, since copying and printing a value recurse.
bool is_shallow(std::string_view json) {
  int deepest = 0;
  visit_json_structure(json, [&](std::size_t, int depth) { deepest = std::max(deepest, depth); });
  return deepest <= max_json_depth;
}

// The parser also refuses text that is not UTF-8.
bool parse(std::optional<std::string_view> text, Json& document) {
  if (text && is_shallow(*text)) {
    document = Json::parse(*text, nullptr, false);
  }
  return document.is_object();
}

std::optional<Schema> parse_schema(const Object& json) {
  Schema schema{json.number("kind"), json.number("shape"), json.number("place"),
                json.number("flow"), json.number("clock"), json.text("category"),
                json.number("work")};
  for (const Json& item : json.array("fields")) {
    const Object field(item);
    const std::uint32_t slots = std::max(field.number("length"), 1U);
    if (schema.fields.size() == TRACEBAY_MAX_FIELDS ||
        slots > TRACEBAY_MAX_VALUES - schema.slot_count) {
      return std::nullopt;
    }
    schema.fields.push_back({field.text("key"), field.number("type"), field.number("flags"),
                             field.number("length"), schema.slot_count, field.text("unit")});
    schema.slot_count += slots;
    schema.has_running_total |= schema.fields.back().is_running_total();
  }
  return schema;
}

Track parse_track(const Object& json) {
  return {json.number("device"),     json.number<std::uint64_t>("stream"),
          json.number("flags"),      json.number("tid"),
          json.number("spare_tids"), json.number<std::int32_t>("sort_index"),
          json.find_text("name"),    json.find_text("lane_name")};
}

DeviceKey add_device(Catalog& catalog, std::uint16_t source, const Object& json) {
  Device device{json.text("name"), json.text("label")};
  const Json* properties = json.member("properties");
  if (properties != nullptr && properties->is_object()) {
    for (const auto& member : properties->items()) {
      device.properties.emplace_back(member.key(), member.value().dump());
    }
  }
  return catalog.devices.try_emplace({source, json.number("index")}, std::move(device))
      .first->first;
}

bool is_known(const Catalog& catalog, EntryType type, std::uint32_t id) {
  switch (type) {
    case EntryType::schema:
      return catalog.schemas.find(id) != nullptr;
    case EntryType::device:
      return catalog.device_ids.find(id) != nullptr;
    case EntryType::track:
      return catalog.tracks.find(id) != nullptr;
    default:
      return catalog.clocks.find(id) != nullptr;
  }
}

}  // namespace

bool Catalog::read_process(std::string_view json) {
  Json document;
  if (!parse(json, document)) {
    return false;
  }
  const Object process(document);
  pid = process.number("pid");
  program = process.text("program");
  host = process.text("host");
  rank = process.find_number<std::int64_t>("rank");
  world_size = process.find_number<std::int64_t>("world_size");
  segment = {process.number("segment"), process.number<std::uint64_t>("opened"),
             process.numbers("before")};
  for (const Json& item : process.array("sources")) {
    sources.push_back({Object(item).text("name"), Object(item).text("version")});
  }
  return !sources.empty() && sources.size() <= std::numeric_limits<std::uint16_t>::max();
}

[[gnu::noinline]] bool Catalog::read_definition(const Entry& entry) {
  const std::optional<std::string_view> text = entry.text<DefinitionEntry>();
  if (!text) {
    return false;
  }
  const std::uint32_t id = entry.as<DefinitionEntry>()->id;
  if (is_known(*this, entry.type(), id)) {
    return true;
  }
  Json document;
  if (!parse(text, document)) {
    return false;
  }
  const Object json(document);
  sources[entry.header().source].repaired_texts += json.number("repaired");
  if (entry.type() == EntryType::schema) {
    std::optional<Schema> schema = parse_schema(json);
    if (!schema) {
      return false;
    }
    schemas[id] = std::move(*schema);
  } else if (entry.type() == EntryType::device) {
    device_ids[id] = add_device(*this, entry.header().source, json);
  } else if (entry.type() == EntryType::track) {
    tracks[id] = parse_track(json);
  } else {
    clocks[id] = {entry.header().source, json.number<std::uint64_t>("ticks_per_second")};
  }
  return true;
}

[[gnu::noinline]] bool Catalog::read_note(const Entry& entry) {
  Json document;
  if (!parse(entry.text<NoteEntry>(), document)) {
    return false;
  }
  const Object note(document);
  const std::uint32_t revision = entry.as<NoteEntry>()->revision;
  const std::uint16_t source = entry.header().source;
  const std::string type = note.text("type");
  if (note.number("repaired") != 0 && repaired_notes_.insert(revision).second) {
    sources[source].repaired_texts += note.number("repaired");
  }
  if (type == "state") {
    sources[source].state.update(revision,
                                 {note.find_number<std::int32_t>("state"), note.text("reason")});
  } else if (type == "notice") {
    if (known_notices_.emplace(source, note.text("text")).second) {
      notices.emplace_back(source, note.text("text"));
    }
  } else if (type == "metadata" && note.member("value") != nullptr) {
    metadata[note.text("key")].update(revision, note.member("value")->dump());
  } else if (type == "thread") {
    thread_names[note.number("tid")].update(revision, note.text("name"));
  } else if (type == "device") {
    add_device(*this, source, note);
  } else if (type == "loss") {
    add_loss(source, note.text("reason"), note.number<std::uint64_t>("count"));
  } else if (type == "pause") {
    std::uint64_t& to = pauses[note.number<std::uint64_t>("from")];
    to = std::max(to, note.number<std::uint64_t>("to"));
  } else if (type == "alive") {
    alive = {note.clock("clock").value_or(ClockSample{}), note.flag("running"), note.flag("paused"),
             note.find_number<std::uint64_t>("step"), note.number("unseen_threads")};
  } else if (const auto stopped = note.clock("stopped"); type == "end" && stopped) {
    end.update(revision, SessionEnd{*stopped, note.numbers("written")});
  } else {
    return false;
  }
  return true;
}

[[gnu::noinline]] void Catalog::read_in_flight(const Entry& annotation, std::uint32_t thread) {
  constexpr std::size_t most = 8192;  // More than a board holds.
  if (in_flight.size() < most) {
    const AnnotationEntry& entry = *annotation.as<AnnotationEntry>();
    AnnotationParts parts(annotation);
    InFlight& open = in_flight.emplace_back(
        InFlight{entry.kind, thread, entry.start, valid_utf8(parts.text(entry.name_length))});
    if (open.is_work()) {
      const AnnotationArg track = parts.arg();
      parts.text(track.key_length);
      open.track = valid_utf8(parts.text(track.value));
    }
  }
}

void Catalog::add_loss(std::uint16_t source, const std::string& reason,
                       std::uint64_t total_so_far) {
  if (source < sources.size() && total_so_far != 0) {
    std::uint64_t& count = sources[source].losses[reason];
    count = std::max(count, total_so_far);
  }
}

}  // namespace tracebay::capture
