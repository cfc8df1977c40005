// Whole numbers as text, three digits at a time. These may write 3 bytes past the end they return.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

namespace tracebay::timeline {
namespace detail {

// The three digits of each number below 1000, then how many of them are leading zeros.
inline constexpr auto triples = [] {
  std::array<std::uint32_t, 1000> table{};
  for (std::uint32_t value = 0; value < table.size(); ++value) {
    const std::uint32_t zeros = value < 10 ? 2 : value < 100 ? 1 : 0;
    table[value] =
        (value / 100 | (value / 10 % 10) << 8U | (value % 10) << 16U | zeros << 24U) + 0x303030;
  }
  return table;
}();

[[gnu::always_inline]] inline char* put_triple(char* out, std::uint32_t value) {
  std::memcpy(out, &triples[value], 4);
  return out + 3;
}

[[gnu::always_inline]] inline char* put_leading_triple(char* out, std::uint32_t value) {
  const std::uint32_t zeros = triples[value] >> 24U;
  const std::uint32_t text = triples[value] >> (zeros * 8);
  std::memcpy(out, &text, 4);
  return out + 3 - zeros;
}

[[gnu::always_inline]] inline char* put_below_billion(char* out, std::uint32_t value) {
  if (value < 1000) {
    return put_leading_triple(out, value);
  }
  const std::uint32_t thousands = value / 1000;
  out = value < 1'000'000
            ? put_leading_triple(out, thousands)
            : put_triple(put_leading_triple(out, value / 1'000'000), thousands % 1000);
  return put_triple(out, value % 1000);
}

inline char* put_billions(char* out, std::uint64_t value) {
  constexpr std::uint64_t billion = 1'000'000'000;
  const std::uint64_t high = value / billion;
  const auto low = static_cast<std::uint32_t>(value % billion);
  out = high < billion ? put_below_billion(out, static_cast<std::uint32_t>(high))
                       : put_billions(out, high);
  out = put_triple(out, low / 1'000'000);
  return put_triple(put_triple(out, low / 1000 % 1000), low % 1000);
}

// Writes the sign, and leaves the magnitude.
inline std::uint64_t put_sign(char*& out, std::int64_t value) {
  if (value >= 0) [[likely]] {
    return static_cast<std::uint64_t>(value);
  }
  *out++ = '-';
  return -static_cast<std::uint64_t>(value);
}

}  // namespace detail

[[gnu::always_inline]] inline char* put_unsigned(char* out, std::uint64_t value) {
  return value < 1'000'000'000 ? detail::put_below_billion(out, static_cast<std::uint32_t>(value))
                               : detail::put_billions(out, value);
}

[[gnu::always_inline]] inline char* put_integer(char* out, std::int64_t value) {
  const std::uint64_t magnitude = detail::put_sign(out, value);
  return put_unsigned(out, magnitude);
}

// With three decimals, so that no nanosecond is lost.
[[gnu::always_inline]] inline char* put_microseconds(char* out, std::int64_t ns) {
  const std::uint64_t magnitude = detail::put_sign(out, ns);
  out = put_unsigned(out, magnitude / 1000);
  *out++ = '.';
  return detail::put_triple(out, static_cast<std::uint32_t>(magnitude % 1000));
}

}  // namespace tracebay::timeline
