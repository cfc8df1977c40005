// JSON numbers as exact integers. A double cannot hold an epoch time to the nanosecond.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tracebay::import {

// The number times 10 to the power `shift`, rounded to the nearest integer. Gives nothing if the
// text is no number, or the result does not fit.
std::optional<std::int64_t> scaled_decimal(std::string_view text, int shift);

inline std::optional<std::int64_t> microseconds_as_ns(std::string_view text) {
  return scaled_decimal(text, 3);
}

}  // namespace tracebay::import
