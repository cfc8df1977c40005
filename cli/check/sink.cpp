#include "cli/check/sink.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "cli/check/child.hpp"
#include "core/host/loader/plugin.hpp"
#include "core/host/session/arg_check.hpp"
#include "core/support/text.hpp"

namespace tracebay::check {
namespace {

// No id is used twice in a process, so one that was kept from an earlier session stands out.
constexpr tracebay_id first_id = 1000;
tracebay_id next_id = first_id;

bool declared_well(bool condition, const std::string& fault) {
  return tell::require(condition, Check::declarations, fault);
}

template <typename Sized>
bool is_whole(const Sized* declared, const std::string& noun,
              std::size_t first_size = sizeof(Sized)) {
  return declared_well(declared != nullptr && declared->size >= first_size,
                       "a " + noun + " is null, or its size is less than its struct's");
}

bool has_valid_fields(const tracebay_schema& schema, const std::string& subject) {
  if (!declared_well(schema.field_count <= (schema.fields != nullptr ? TRACEBAY_MAX_FIELDS : 0),
                     subject + " has null fields, or more than 32")) {
    return false;
  }
  std::set<std::string> keys;
  if (schema.shape != TRACEBAY_SHAPE_ROW) {
    keys = {"correlation", "External id"};
    if (schema.place == TRACEBAY_ON_DEVICE) {
      keys.insert("device");
    }
  }
  return std::ranges::all_of(std::span(schema.fields, schema.field_count), [&](const auto& field) {
    if (!declared_well(field.key != nullptr, subject + " has a field without a key")) {
      return false;
    }
    const std::string named = "the field \"" + std::string(field.key) + "\" of " + subject;
    const bool sums = (field.flags & TRACEBAY_FIELD_RUNNING_TOTAL) != 0;
    return declared_well(keys.insert(field.key).second, named + " is repeated, or is the host's") &&
           declared_well(field.type <= TRACEBAY_TYPE_DURATION && field.type != TRACEBAY_TYPE_JSON,
                         named + " has a type that records cannot hold") &&
           declared_well(!sums || field.type == TRACEBAY_TYPE_INT,
                         named + " is a running total, but no INT");
  });
}

bool has_valid_units(const tracebay_schema& schema, const std::string& subject) {
  constexpr std::size_t max_length = 64;
  const auto is_valid = [](const char* unit) {
    return unit == nullptr ||
           (strnlen(unit, max_length + 1) <= max_length && printable(unit) == unit);
  };
  return declared_well(
      schema.units == nullptr ||
          std::ranges::all_of(std::span(schema.units, schema.field_count), is_valid),
      subject + " has a unit that is no short text; does it have one for each field?");
}

}  // namespace

bool require_valid_arg(const tracebay_arg* arg) {
  const char* fault = arg != nullptr ? session::arg_fault(*arg) : "an argument is null";
  return declared_well(fault == nullptr, fault != nullptr ? fault : "");
}

tracebay_id Sink::intern(const char* text, std::size_t length) {
  if (!declared_well(text != nullptr || length == 0, "a text to intern is null")) {
    return 0;
  }
  const auto [entry, is_new] = interned_.try_emplace(length != 0 ? std::string(text, length) : "");
  if (is_new) {
    entry->second = new_id();
    texts_[entry->second] = entry->first;
  }
  return entry->second;
}

bool Sink::declare_device(const tracebay_device* device) {
  ++declaration_count;
  if (!is_whole(device, "device") ||
      !declared_well(device->name != nullptr && device->label != nullptr,
                     "a device has no name or no label") ||
      !declared_well(device->properties != nullptr || device->property_count == 0,
                     "a device's properties are null") ||
      !std::ranges::all_of(std::span(device->properties, device->property_count),
                           [](const tracebay_arg& arg) { return require_valid_arg(&arg); })) {
    return false;
  }
  devices_.insert(device->index);
  return true;
}

tracebay_id Sink::declare_track(const tracebay_track* track) {
  if (!is_whole(track, "track") ||
      !declared_well(devices_.contains(track->device),
                     "a track is on device " + std::to_string(track->device) +
                         ", which this session has not declared")) {
    return 0;
  }
  std::string key;
  for (const std::uint64_t number : std::initializer_list<std::uint64_t>{
           track->device, track->stream, track->flags, track->tid}) {
    key += std::to_string(number) + " ";
  }
  tracebay_id& id = track_ids_[key + (track->name != nullptr ? track->name : "")];
  if (id == 0) {
    id = new_id();
    tracks_.insert(id);
  }
  return id;
}

tracebay_id Sink::declare_schema(const tracebay_schema* schema) {
  ++declaration_count;
  if (!is_whole(schema, "schema", offsetof(tracebay_schema, work)) ||
      !declared_well(schema->category != nullptr, "a schema has no category")) {
    return 0;
  }
  const std::string subject = "the schema \"" + std::string(schema->category) + "\"";
  if (!declared_well(schema->kind <= TRACEBAY_KIND_RANGE && schema->shape <= TRACEBAY_SHAPE_ROW &&
                         schema->place <= TRACEBAY_ON_DEVICE && schema->flow <= TRACEBAY_FLOW_END &&
                         loader::sized_copy(schema).work <= TRACEBAY_WORK_LIKELY,
                     subject + " has an unknown kind, shape, place, flow or work") ||
      !require_id(schema->shape == TRACEBAY_SHAPE_ROW || times.has_clock(schema->clock),
                  schema->clock, Check::declarations, "the clock of " + subject) ||
      !has_valid_fields(*schema, subject) ||
      !has_valid_units(loader::sized_copy(schema), subject)) {
    return 0;
  }
  Schema kept{loader::sized_copy(schema), schema->category, 0, {}};
  for (std::size_t index = 0; index < schema->field_count; ++index) {
    const tracebay_field& field = schema->fields[index];
    const std::size_t end = kept.value_count + std::max(field.length, 1U);
    if (!declared_well(end <= TRACEBAY_MAX_VALUES, subject + " has more than 128 values")) {
      return 0;
    }
    for (; kept.value_count < end; ++kept.value_count) {
      if (field.type == TRACEBAY_TYPE_STRING) {
        kept.texts.emplace_back(index, kept.value_count);
      }
    }
  }
  return schemas_.emplace(new_id(), std::move(kept)).first->first;
}

tracebay_id Sink::declare_clock(const char* name, std::uint64_t ticks_per_second,
                                std::optional<std::uint32_t> bits) {
  if (!declared_well(name != nullptr && ticks_per_second != 0, "a clock has no name or no rate") ||
      !declared_well(!bits || (*bits >= 1 && *bits <= 64),
                     "a clock's width is not from 1 to 64 bits")) {
    return 0;
  }
  const tracebay_id id = new_id();
  times.declare_clock(id, name, ticks_per_second, bits);
  return id;
}

bool Sink::sample_clock(tracebay_id clock, std::uint64_t ticks, std::uint64_t raw_before,
                        std::uint64_t raw_after) {
  if (!require_id(ids_.contains(clock) && times.has_clock(clock), clock, Check::times,
                  "a sampled clock")) {
    return false;
  }
  times.sample(clock, ticks, raw_before, raw_after);
  return true;
}

void Sink::check_oldest(tracebay_id track, tracebay_id name) const {
  std::ignore =
      require_id(tracks_.contains(track), track, Check::records, "set_oldest: its track") &&
      require_id(name == 0 || texts_.contains(name), name, Check::records, "set_oldest: its name");
}

bool Sink::emit(const tracebay_record& record) {
  ++record_count;
  const auto found = schemas_.find(record.schema);
  if (!require_id(found != schemas_.end(), record.schema, Check::records, "a record's schema")) {
    return false;
  }
  const Schema& schema = found->second;
  const tracebay_schema& declared = schema.declared;
  if (!require_id(texts_.contains(record.name), record.name, Check::records,
                  "the name of a \"" + schema.category + "\" record")) {
    return false;
  }
  const std::string subject = "the " + schema.category + " \"" + texts_[record.name] + "\"";
  const bool is_table_row = declared.shape == TRACEBAY_SHAPE_ROW;
  const bool needs_track = declared.place == TRACEBAY_ON_DEVICE && !is_table_row;
  if (!require_id(!needs_track || tracks_.contains(record.track), record.track, Check::records,
                  "the track of " + subject) ||
      !tell::require(record.values != nullptr || schema.value_count == 0, Check::records,
                     subject + " has null values")) {
    return false;
  }
  for (const auto& [field, slot] : schema.texts) {
    const std::uint64_t text = record.values[slot].u;
    const auto id = static_cast<tracebay_id>(text);
    if (((record.absent >> field) & 1U) == 0 &&
        !require_id(id == text && texts_.contains(id), id, Check::records,
                    "a string argument of " + subject)) {
      return false;
    }
  }
  tell::require(
      declared.kind == TRACEBAY_KIND_OTHER || (kinds_ & TRACEBAY_KIND_BIT(declared.kind)) != 0,
      Check::kinds, subject + " is of a kind that the session did not ask for");
  if (!is_table_row) {
    times.add(declared.clock, record.start,
              declared.shape == TRACEBAY_SHAPE_SLICE ? std::optional(record.end) : std::nullopt,
              subject);
  }
  return true;
}

tracebay_id Sink::new_id() { return *ids_.insert(next_id++).first; }

bool Sink::require_id(bool known, tracebay_id id, Check check, const std::string& what) const {
  if (!known && id >= first_id && id < next_id && !ids_.contains(id)) {
    tell::violation(Check::repeated_sessions, what + " has an id from an earlier session");
  } else if (!known) {
    tell::violation(check, what + " has an id that the host did not give for it");
  }
  return known;
}

}  // namespace tracebay::check
