// The values of one record, added in the order of its schema's fields. Any may be absent.
#pragma once

#include <tracebay/plugin.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace tracebay::aiu {

class Arguments {
public:
  Arguments& add(std::optional<std::uint64_t> number) {
    values_.at(value_count_++).u = number.value_or(0);
    return end_field(number.has_value());
  }

  Arguments& add_real(std::optional<double> number) {
    values_.at(value_count_++).d = number.value_or(0);
    return end_field(number.has_value());
  }

  template <std::size_t length>
  Arguments& add_array(const std::optional<std::array<std::uint64_t, length>>& numbers) {
    for (std::size_t index = 0; index < length; ++index) {
      values_.at(value_count_++).u = numbers ? (*numbers)[index] : 0;
    }
    return end_field(numbers.has_value());
  }

  // Leaves out so many fields of one value.
  Arguments& skip(std::size_t count) {
    for (; count != 0; --count) {
      add(std::nullopt);
    }
    return *this;
  }

  [[nodiscard]] bool is_empty() const { return std::popcount(absent_) == field_count_; }
  [[nodiscard]] std::uint32_t absent() const { return absent_; }
  [[nodiscard]] std::span<const tracebay_value> values() const {
    return {values_.data(), value_count_};
  }

private:
  Arguments& end_field(bool is_present) {
    absent_ |= (is_present ? 0U : 1U) << field_count_++;
    return *this;
  }

  std::array<tracebay_value, TRACEBAY_MAX_FIELDS> values_{};
  std::size_t value_count_ = 0;
  int field_count_ = 0;
  std::uint32_t absent_ = 0;
};

}  // namespace tracebay::aiu
