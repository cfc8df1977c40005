#include "core/host/session/declarations.hpp"

#include <set>

#include "core/host/loader/plugin.hpp"
#include "core/host/session/arg_check.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay::session {
namespace {

using capture::Definition;
using capture::EntryType;

constexpr std::size_t max_properties = 256;

void require(bool condition, const char* fault) {
  if (!condition) {
    throw invalid_argument(fault);
  }
}

template <typename Sized>
Sized copy_of(const Sized* declared) {
  require(declared != nullptr, "a declaration is null");
  const Sized copy = loader::sized_copy(declared);
  require(copy.size != 0, "a declaration's size is not set");
  return copy;
}

void check(const tracebay_arg& arg) {
  const char* fault = arg_fault(arg);
  require(fault == nullptr, fault);
}

tracebay_id id_of(const Definition* definition) {
  if (definition == nullptr) {
    throw Error("a session has room for 32 MiB of declarations, of 1 MiB each");
  }
  return definition->id.load();
}

capture::RecordLayout layout_of(const tracebay_schema& schema) {
  require(schema.field_count <= TRACEBAY_MAX_FIELDS, "a schema has more than 32 fields");
  require(schema.fields != nullptr || schema.field_count == 0, "a schema's fields are null");
  capture::RecordLayout layout{
      .on_device = schema.place == TRACEBAY_ON_DEVICE && schema.shape != TRACEBAY_SHAPE_ROW,
      .is_launch = schema.place == TRACEBAY_ON_THREAD && schema.flow == TRACEBAY_FLOW_START,
      .is_slice = schema.shape == TRACEBAY_SHAPE_SLICE};
  std::set<std::string_view> keys;
  if (schema.shape != TRACEBAY_SHAPE_ROW) {
    keys = {"correlation", "External id"};
  }
  if (layout.on_device) {
    keys.insert("device");
  }
  for (std::size_t index = 0; index < schema.field_count; ++index) {
    const tracebay_field& field = schema.fields[index];
    require(field.key != nullptr, "a field's key is null");
    if (!keys.insert(field.key).second) {
      throw invalid_argument(concat("the field '", field.key, "' is repeated, or is the host's"));
    }
    require(field.type <= TRACEBAY_TYPE_DURATION && field.type != TRACEBAY_TYPE_JSON,
            "a field has an unknown type");
    const std::uint32_t slots = std::max(field.length, 1U);
    require(slots <= TRACEBAY_MAX_VALUES - layout.value_count, "a schema has more than 128 values");
    auto* const list = field.type == TRACEBAY_TYPE_STRING      ? &layout.texts
                       : field.type == TRACEBAY_TYPE_TIMESTAMP ? &layout.timestamps
                                                               : nullptr;
    for (std::uint32_t slot = 0; slot < slots && list != nullptr; ++slot) {
      list->push_back(
          {static_cast<std::uint8_t>(index), static_cast<std::uint8_t>(layout.value_count + slot)});
    }
    layout.value_count += slots;
  }
  return layout;
}

std::string label_of(const tracebay_track& track) {
  if (track.name != nullptr) {
    return track.name;
  }
  if ((track.flags & TRACEBAY_TRACK_QUEUE_HANDLE) == 0) {
    return "stream " + std::to_string(track.stream);
  }
  std::array<char, 16> digits{};
  return concat("queue 0x", std::string_view(
                                digits.data(),
                                std::to_chars(digits.begin(), digits.end(), track.stream, 16).ptr));
}

std::uint32_t work_after(const tracebay_schema& schema, std::uint64_t kinds) {
  constexpr std::uint64_t device_kinds = TRACEBAY_KIND_BIT(TRACEBAY_KIND_KERNEL) |
                                         TRACEBAY_KIND_BIT(TRACEBAY_KIND_COPY) |
                                         TRACEBAY_KIND_BIT(TRACEBAY_KIND_FILL);
  if (schema.place != TRACEBAY_ON_THREAD || schema.work > TRACEBAY_WORK_LIKELY) {
    return TRACEBAY_WORK_OPTIONAL;
  }
  if (schema.work != TRACEBAY_WORK_BY_FLOW) {
    return schema.work;
  }
  // Which kind of work such a launch starts is not known.
  if (schema.flow != TRACEBAY_FLOW_START || (kinds & device_kinds) != device_kinds) {
    return TRACEBAY_WORK_OPTIONAL;
  }
  // Under ABI 1.0 a plugin had no way to tell a wait from a launch.
  return schema.size > offsetof(tracebay_schema, work) ? TRACEBAY_WORK_EXPECTED
                                                       : TRACEBAY_WORK_LIKELY;
}

}  // namespace

tracebay_id Declarer::string(const char* text, std::size_t length) const {
  require(text != nullptr || length == 0, "a text to intern is null");
  const Definition* string =
      length <= capture::max_text_size
          ? capture.definitions().intern(EntryType::string, source, {length ? text : "", length})
          : nullptr;
  return string != nullptr ? string->id.load() : 0;
}

void Declarer::device(const tracebay_device* declared) const {
  const tracebay_device device = copy_of(declared);
  require(device.name != nullptr && device.label != nullptr, "a device's name or label is null");
  require(device.property_count <= (device.properties != nullptr ? max_properties : 0),
          "a device's properties are null, or are more than 256");
  if (capture.definitions().device(source, device.index) != nullptr) {
    return;
  }
  for (const tracebay_arg& property : std::span(device.properties, device.property_count)) {
    check(property);
  }
  id_of(capture.definitions().add_device(source, device.index, capture::device_description(device),
                                         device.label));
  capture.note(source, "device " + std::to_string(device.index), capture::device_note(device));
}

tracebay_id Declarer::track(const tracebay_track* declared) const {
  const tracebay_track track = copy_of(declared);
  const Definition* device = capture.definitions().device(source, track.device);
  require(device != nullptr, "a track is on a device that was not declared");
  return id_of(capture.definitions().intern(EntryType::track, source,
                                            capture::track_description(track, device->id), device,
                                            concat(device->label, ", ", label_of(track))));
}

tracebay_id Declarer::schema(const tracebay_schema* declared, std::uint64_t kinds,
                             bool may_be_earlier) const {
  tracebay_schema schema = copy_of(declared);
  require(schema.category != nullptr, "a schema's category is null");
  require(schema.shape <= TRACEBAY_SHAPE_ROW && schema.place <= TRACEBAY_ON_DEVICE &&
              schema.flow <= TRACEBAY_FLOW_END,
          "a schema has an unknown shape, place or flow");
  if (schema.kind > TRACEBAY_KIND_RANGE) {
    schema.kind = TRACEBAY_KIND_OTHER;  // A kind of a later ABI.
  }
  schema.work = work_after(schema, kinds);
  if (schema.shape == TRACEBAY_SHAPE_ROW) {
    schema.clock = TRACEBAY_CLOCK_REALTIME;
  }
  const Definition* clock = capture.definitions().find(schema.clock, EntryType::clock, source);
  require(clock != nullptr || (schema.clock >= TRACEBAY_CLOCK_REALTIME &&
                               schema.clock <= TRACEBAY_CLOCK_MONOTONIC_RAW),
          "a schema has an unknown clock");
  capture::RecordLayout layout = layout_of(schema);
  layout.wrapping_clock = clock != nullptr ? clock->layout.wrapping_clock : nullptr;
  return id_of(capture.definitions().add(EntryType::schema, source,
                                         capture::schema_description(schema), clock,
                                         std::move(layout), may_be_earlier));
}

tracebay_id Declarer::clock(const char* name, std::uint64_t ticks_per_second,
                            std::optional<std::uint32_t> bits) const {
  require(name != nullptr && ticks_per_second != 0, "a clock has no name or no rate");
  capture::RecordLayout layout;
  if (bits) {
    require(*bits >= 1 && *bits <= 64, "a clock's width is not from 1 to 64 bits");
    layout.wrapping_clock = std::make_shared<capture::WrappingClock>(ticks_per_second, *bits);
  }
  return id_of(capture.definitions().add(EntryType::clock, source,
                                         capture::clock_description(name, ticks_per_second, bits),
                                         nullptr, std::move(layout)));
}

void Declarer::metadata(const tracebay_arg* entry) const {
  require(entry != nullptr, "a metadata entry is null");
  check(*entry);
  if (capture.note(source, concat("metadata ", entry->key), capture::metadata_note(*entry)) ==
      capture::Ledger::Noted::no_room) {
    throw Error("a session has room for 4 MiB of metadata, of 1 MiB each");
  }
}

}  // namespace tracebay::session
