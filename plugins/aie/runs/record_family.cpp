#include "runs/record_family.hpp"

namespace tracebay::aie {

bool RecordFamily::emit(tracebay_record record, const Values& values, FieldSet shown) const {
  std::array<tracebay_value, TRACEBAY_MAX_FIELDS> slots{};
  std::uint32_t count = 0;
  bool is_whole = true;
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    if (shown[index] && count == slots.size()) {
      shown.reset(index);
      is_whole = false;
    } else if (shown[index]) {
      record.absent |= values.present()[index] ? 0 : 1U << count;
      slots[count++] = values[index];
    }
  }
  record.schema = schema_of(shown);
  record.values = slots.data();
  sink_.emit(record);
  return is_whole;
}

tracebay_id RecordFamily::schema_of(const FieldSet& shown) const {
  const std::scoped_lock lock(mutex_);
  tracebay_id& id = schemas_[shown];
  if (id == 0) {
    std::vector<tracebay_field> fields;
    std::vector<const char*> units;
    for (std::size_t index = 0; index < fields_.size(); ++index) {
      if (shown[index]) {
        fields.push_back(sdk::field(fields_[index].key, fields_[index].type));
        units.push_back(fields_[index].unit);
      }
    }
    sdk::Schema schema = schema_;
    schema.units = units.data();
    id = sink_.declare_schema(schema, fields);
  }
  return id;
}

}  // namespace tracebay::aie
