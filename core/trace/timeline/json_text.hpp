// Values as JSON text, free of the locale. Each put_ function writes at `out`, where the caller
// has made room, and returns the new end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/trace/timeline/digits.hpp"
#include "core/trace/timeline/event.hpp"

namespace tracebay::timeline {

inline constexpr std::size_t number_room = 40;

constexpr std::size_t string_room(std::string_view text) { return text.size() * 6 + 16; }

// With its quotes. The text must be valid UTF-8.
char* put_string(char* out, std::string_view text);

inline std::size_t value_room(const Arg& arg) { return number_room + std::size_t{arg.length} * 6; }

// Timestamps count from `base`.
char* put_value(char* out, const Arg& arg, std::int64_t base);

// The commonest case, for which put_unsigned does the same inline.
inline bool is_plain_whole_number(const Arg& arg) {
  return arg.type <= Type::unsigned_integer && !arg.quoted && arg.value.i >= 0;
}

// Any bytes as a JSON string.
std::string json_string(std::string_view text);

std::string json_value(const Arg& arg, std::int64_t base);

// As exports show it, but without quotes and escapes.
std::string plain_value(const Arg& arg, std::int64_t base);

}  // namespace tracebay::timeline
