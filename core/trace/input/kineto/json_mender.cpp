#include "core/trace/input/kineto/json_mender.hpp"

#include <algorithm>
#include <charconv>

#include "core/support/text.hpp"

namespace tracebay::import {
namespace {

constexpr std::size_t unicode_escape_size = 6;

// The code unit of the \uXXXX that `text` starts with.
std::optional<unsigned> unicode_escape(std::string_view text) {
  if (text.size() < unicode_escape_size || !text.starts_with("\\u")) {
    return std::nullopt;
  }
  unsigned unit = 0;
  const char* const end = text.data() + unicode_escape_size;
  return std::from_chars(&text[2], end, unit, 16).ptr == end ? std::optional(unit) : std::nullopt;
}

// Each of these mends what `text` starts with, and returns how many bytes that was.

std::size_t mend_escape(std::string_view text, std::string& out) {
  std::size_t size = 2;
  if (const auto unit = unicode_escape(text)) {
    size = unicode_escape_size;
    if (*unit >> 10U == 0x36) {
      if (unicode_escape(text.substr(size)).value_or(0) >> 10U != 0x37) {
        out += "\\ufffd";  // Half of a surrogate pair.
        return size;
      }
      size *= 2;
    }
  } else if (text.size() < 2 || std::string_view("\"\\/bfnrt").find(text[1]) == text.npos) {
    out += "\\\\";
    return 1;
  }
  out += text.substr(0, size);
  return size;
}

std::size_t mend_string(std::string_view text, std::string& out) {
  constexpr std::string_view digits = "0123456789abcdef";
  out += '"';
  std::size_t at = 1;
  while (at < text.size() && text[at] != '"') {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '\\') {
      at += mend_escape(text.substr(at), out);
    } else if (byte < 0x20) {
      out += {'\\', 'u', '0', '0', digits[byte >> 4U], digits[byte & 0xfU]};
      ++at;
    } else {
      out += text[at++];
    }
  }
  out += '"';
  return at + 1;
}

std::size_t mend_word(std::string_view text, std::string& out) {
  const std::string_view word =
      text.substr(0, std::max<std::size_t>(text.find_first_of("\"[]{},: \t\r\n"), 1));
  const std::string bare = trimmed_lower(word.substr(word.starts_with('-') ? 1 : 0, 9));
  out += bare == "inf" || bare == "nan" || bare == "infinity" ? "null" : word;
  return word.size();
}

}  // namespace

std::optional<MendedJson> mend_json(std::string_view text) {
  std::string out;
  int depth = 0;
  std::size_t at = 0;
  while (at < text.size()) {
    const char next = text[at];
    if (std::string_view("[]{},: \t\r\n").find(next) != text.npos) {
      depth += next == '[' || next == '{' ? 1 : next == ']' || next == '}' ? -1 : 0;
      out += text[at++];
    } else {
      at += next == '"' ? mend_string(text.substr(at), out) : mend_word(text.substr(at), out);
    }
    if (depth <= 0 && at <= text.size()) {
      return MendedJson{std::move(out), at};
    }
  }
  return std::nullopt;
}

}  // namespace tracebay::import
