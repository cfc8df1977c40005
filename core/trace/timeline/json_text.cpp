#include "core/trace/timeline/json_text.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "core/support/text.hpp"

namespace tracebay::timeline {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::uint64_t each_byte = 0x0101010101010101;

char* put(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

// Whether any of eight bytes is a control character, a quote or a backslash.
bool needs_escape(std::uint64_t word) {
  const auto below = [](std::uint64_t bytes, unsigned limit) {
    return (bytes - each_byte * limit) & ~bytes;
  };
  const std::uint64_t found =
      below(word, 0x20) | below(word ^ (each_byte * '"'), 1) | below(word ^ (each_byte * '\\'), 1);
  return (found & (each_byte * 0x80)) != 0;
}

char* put_character(char* out, char character) {
  const unsigned byte = static_cast<unsigned char>(character);
  if (byte >= 0x20) {
    if (character == '"' || character == '\\') {
      *out++ = '\\';
    }
    *out++ = character;
    return out;
  }
  if (character == '\n' || character == '\t') {
    return put(out, character == '\n' ? "\\n" : "\\t");
  }
  out = put(out, "\\u00");
  *out++ = hex_digits[byte >> 4U];
  *out++ = hex_digits[byte & 0xfU];
  return out;
}

char* put_handle(char* out, std::uint64_t value) {
  out = put(out, "0x");
  for (int shift = 60; shift >= 0; shift -= 4) {
    *out++ = hex_digits[(value >> shift) & 0xfU];
  }
  return out;
}

// The shortest text that reads back as the same double, and not as an integer.
char* put_real(char* out, double value) {
  char* end = std::to_chars(out, out + number_room, value).ptr;
  return std::any_of(out, end, [](char c) { return c == '.' || c == 'e'; }) ? end : put(end, ".0");
}

char* put_number(char* out, const Arg& arg, std::int64_t base) {
  switch (arg.type) {
    case Type::unsigned_integer:
      return put_unsigned(out, arg.value.u);
    case Type::real:
      return put_real(out, arg.value.d);
    case Type::boolean:
      return put(out, arg.value.u != 0 ? "true" : "false");
    case Type::handle:
      return put_handle(out, arg.value.u);
    case Type::timestamp:
      return put_microseconds(out, static_cast<std::int64_t>(arg.value.u - base));
    case Type::duration:
      return put_microseconds(out, arg.value.i);
    default:
      return put_integer(out, arg.value.i);
  }
}

template <typename Put>
std::string collect(std::size_t room, Put put_text) {
  std::string text(room, '\0');
  text.resize(static_cast<std::size_t>(put_text(text.data()) - text.data()));
  return text;
}

}  // namespace

char* put_string(char* out, std::string_view text) {
  *out++ = '"';
  while (!text.empty()) {
    std::uint64_t word = 0;
    if (text.size() >= sizeof word) {
      std::memcpy(&word, text.data(), sizeof word);
    }
    if (needs_escape(word)) {
      const std::string_view part = text.substr(0, sizeof word);
      for (const char character : part) {
        out = put_character(out, character);
      }
      text.remove_prefix(part.size());
    } else {
      std::memcpy(out, &word, sizeof word);
      out += sizeof word;
      text.remove_prefix(sizeof word);
    }
  }
  *out++ = '"';
  return out;
}

char* put_value(char* out, const Arg& arg, std::int64_t base) {
  if (arg.type == Type::text) {
    return put_string(out, arg.text());
  }
  if (arg.type == Type::json) {
    return put(out, arg.text());
  }
  if (!arg.quoted && arg.type != Type::handle) {
    return put_number(out, arg, base);
  }
  *out++ = '"';
  out = put_number(out, arg, base);
  *out++ = '"';
  return out;
}

std::string json_string(std::string_view text) {
  const std::string valid = valid_utf8(text);
  return collect(string_room(valid), [&](char* out) { return put_string(out, valid); });
}

std::string json_value(const Arg& arg, std::int64_t base) {
  return collect(value_room(arg), [&](char* out) { return put_value(out, arg, base); });
}

std::string plain_value(const Arg& arg, std::int64_t base) {
  if (arg.type == Type::text || arg.type == Type::json) {
    return std::string(arg.text());
  }
  return collect(number_room, [&](char* out) { return put_number(out, arg, base); });
}

}  // namespace tracebay::timeline
