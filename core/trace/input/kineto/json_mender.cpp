#include "core/trace/input/kineto/json_mender.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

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
    return 0;
  }
  out += text.substr(0, size);
  return size;
}

enum class Spot : std::uint8_t { key, member, item };

std::string_view after_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

bool starts_with_key(std::string_view text) {
  const std::size_t end = text.find('"', 1);
  return text.starts_with('"') && end != text.npos &&
         after_spaces(text.substr(end + 1)).starts_with(':');
}

// Whether a quote before this text ends its string. One that is a part of it is followed by no
// sound JSON.
bool ends_string(std::string_view rest, Spot spot) {
  const std::string_view next = after_spaces(rest);
  if (spot == Spot::key || next.empty() ||
      rest.substr(0, rest.size() - next.size()).find('\n') != rest.npos) {
    return true;
  }
  const std::string_view beyond = after_spaces(next.substr(1));
  if (next.front() == (spot == Spot::member ? '}' : ']')) {
    const bool has_comma = beyond.starts_with(',');
    const std::string_view third = has_comma ? after_spaces(beyond.substr(1)) : beyond;
    return third.empty() || third.find_first_of(has_comma ? "\"{[" : "]}") == 0;
  }
  return spot == Spot::item ? next.front() == ','
                            : starts_with_key(next.front() == ',' ? beyond : next);
}

// With `escapes`, gives up at a backslash that starts none. A writer that left one such has escaped
// nothing, and its C:\new holds no line break.
std::optional<std::size_t> mend_string(std::string_view text, Spot spot, bool escapes,
                                       std::string& out) {
  constexpr std::string_view digits = "0123456789abcdef";
  out += '"';
  std::size_t at = 1;
  while (at < text.size() && (text[at] != '"' || !ends_string(text.substr(at + 1), spot))) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '\\' && (escapes || unicode_escape(text.substr(at)))) {
      const std::size_t size = mend_escape(text.substr(at), out);
      if (size == 0) {
        return std::nullopt;
      }
      at += size;
    } else if (byte < 0x20) {
      out += {'\\', 'u', '0', '0', digits[byte >> 4U], digits[byte & 0xfU]};
      ++at;
    } else {
      out.append(byte == '\\' || byte == '"' ? 1 : 0, '\\') += text[at++];
    }
  }
  out += '"';
  return at + 1;
}

std::size_t mend_string(std::string_view text, Spot spot, std::string& out) {
  const std::size_t before = out.size();
  if (const auto size = mend_string(text, spot, true, out)) {
    return *size;
  }
  out.resize(before);
  return mend_string(text, spot, false, out).value_or(text.size());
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
  std::string open;  // Brackets and braces.
  Spot spot = Spot::key;
  std::size_t at = 0;
  while (at < text.size()) {
    const char next = text[at];
    if (std::string_view("[]{},: \t\r\n").find(next) != text.npos) {
      if (next == '[' || next == '{') {
        open += next;
      } else if ((next == ']' || next == '}') && !open.empty()) {
        open.pop_back();
      }
      if (next == ':' || next == ',' || next == '[' || next == '{') {
        spot = next == ':' ? Spot::member : open.ends_with('[') ? Spot::item : Spot::key;
      }
      out += text[at++];
    } else {
      at += next == '"' ? mend_string(text.substr(at), spot, out) : mend_word(text.substr(at), out);
    }
    if (open.empty() && at <= text.size()) {
      return MendedJson{std::move(out), at};
    }
  }
  return std::nullopt;
}

}  // namespace tracebay::import
