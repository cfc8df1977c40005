#include "core/trace/input/capture/unit_finder.hpp"

#include <string>

namespace tracebay::timeline {
namespace {

std::string shown_unit(const capture::Field& field) {
  return field.type == TRACEBAY_TYPE_DURATION ? "us" : field.unit;
}

}  // namespace

UnitFinder::UnitFinder(const capture::Catalog& catalog, Units& units) : units_(units) {
  for (const auto& [id, schema] : catalog.schemas) {
    if (schema.shape != TRACEBAY_SHAPE_COUNTER &&
        (schema.shape != TRACEBAY_SHAPE_SLICE || schema.kind != TRACEBAY_KIND_COUNTER)) {
      continue;
    }
    for (const capture::Field& field : schema.fields) {
      const std::string unit = shown_unit(field);
      if (units_.try_emplace({schema.category, "", field.key}, unit).first->second != unit) {
        exceptions_[id] = {};
      }
    }
  }
  std::erase_if(units_, [](const auto& entry) { return entry.second.empty(); });
}

void UnitFinder::add_by_name(const RecordWalk& walk, const Record& record) {
  constexpr std::size_t overhead = 256;
  const auto& entry = *record.entry.as<capture::RecordEntry>();
  capture::IdMap<bool>* names = exceptions_.find(entry.schema);
  const std::string_view* name = walk.string(entry.name);
  if (names == nullptr || name == nullptr || names->find(entry.name) != nullptr) {
    return;
  }
  const std::string& category = record.schema->category;
  for (const capture::Field& field : record.schema->fields) {
    const std::size_t size =
        overhead + category.size() + name->size() + field.key.size() + field.unit.size();
    if (size > room_) {
      units_.erase({category, "", field.key});  // No unit is better than another schema's.
      continue;
    }
    room_ -= size;
    (*names)[entry.name] = true;
    units_.try_emplace({category, std::string(*name), field.key}, shown_unit(field));
  }
}

}  // namespace tracebay::timeline
