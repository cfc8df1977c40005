#include "core/trace/input/kineto/decimal.hpp"

#include <algorithm>
#include <charconv>

namespace tracebay::import {
namespace {

bool skip(std::string_view& text, char letter) {
  const bool found = text.starts_with(letter);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

std::string_view take_digits(std::string_view& text) {
  const auto* const end = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; });
  const std::string_view digits(text.begin(), end);
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::optional<std::int64_t> scaled_decimal(std::string_view text, int shift) {
  const bool negative = skip(text, '-');
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = skip(text, '.') ? take_digits(text) : std::string_view();
  std::int16_t exponent = 0;
  if (skip(text, 'e') || skip(text, 'E')) {
    skip(text, '+');
    const auto [end, error] = std::from_chars(text.begin(), text.end(), exponent);
    if (error != std::errc()) {
      return std::nullopt;
    }
    text = {end, text.end()};
  }
  if (whole.empty() || !text.empty()) {
    return std::nullopt;
  }

  const auto digit = [&](std::size_t index) {
    if (index < whole.size()) {
      return whole[index] - '0';
    }
    return index - whole.size() < fraction.size() ? fraction[index - whole.size()] - '0' : 0;
  };
  const std::ptrdiff_t kept = std::ssize(whole) + exponent + shift;
  if (kept < 0) {
    return 0;
  }
  std::int64_t result = 0;
  // Eighteen digits cannot overflow, and most of a time's lie before its point.
  const std::size_t unchecked =
      std::min({whole.size(), static_cast<std::size_t>(kept), std::size_t{18}});
  for (const char each : whole.substr(0, unchecked)) {
    result = 10 * result + (each - '0');
  }
  for (std::size_t index = unchecked; index < static_cast<std::size_t>(kept); ++index) {
    if (__builtin_mul_overflow(result, 10, &result) ||
        __builtin_add_overflow(result, digit(index), &result)) {
      return std::nullopt;
    }
  }
  if (digit(static_cast<std::size_t>(kept)) >= 5 && __builtin_add_overflow(result, 1, &result)) {
    return std::nullopt;
  }
  return negative ? -result : result;
}

}  // namespace tracebay::import
