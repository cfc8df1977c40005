// Records with the same fields. There may be more fields than one schema holds, so each record is
// given a schema of the fields that it shows.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>
#include <tracebay/sdk/sink.hpp>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tracebay::aie {

struct FamilyField {
  const char* key;
  std::uint16_t type;
  const char* unit = nullptr;
};

using FieldSet = std::bitset<64>;

// A record's values, in the order of its family's fields.
class Values {
public:
  explicit Values(const sdk::Sink& sink) : sink_(sink) {}

  Values& number(std::optional<std::uint64_t> value) {
    return add({.u = value.value_or(0)}, value.has_value());
  }
  Values& real(std::optional<double> value) {
    return add({.d = value.value_or(0)}, value.has_value());
  }
  Values& text(std::optional<std::string_view> value) {
    return add({.u = value ? sink_.intern(*value) : 0}, value.has_value());
  }

  [[nodiscard]] const FieldSet& present() const { return present_; }
  [[nodiscard]] tracebay_value operator[](std::size_t index) const { return slots_.at(index); }

private:
  Values& add(tracebay_value slot, bool is_present) {
    present_.set(count_, is_present);
    slots_[count_++] = slot;
    return *this;
  }

  const sdk::Sink& sink_;
  std::array<tracebay_value, FieldSet().size()> slots_{};
  std::size_t count_ = 0;
  FieldSet present_;
};

class RecordFamily {
public:
  RecordFamily(const sdk::Sink& sink, const sdk::Schema& schema, std::vector<FamilyField> fields)
      : sink_(sink), schema_(schema), fields_(std::move(fields)) {}

  // False if a schema could not hold all of `shown`. The record then has the first of them.
  bool emit(tracebay_record record, const Values& values, FieldSet shown = ~FieldSet()) const;

private:
  tracebay_id schema_of(const FieldSet& shown) const;

  sdk::Sink sink_;
  sdk::Schema schema_;
  std::vector<FamilyField> fields_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<FieldSet, tracebay_id> schemas_;
};

}  // namespace tracebay::aie
