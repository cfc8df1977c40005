#include "core/support/text.hpp"

#include <algorithm>

namespace tracebay {
namespace {

constexpr std::string_view replacement_character = "\xef\xbf\xbd";

unsigned byte_at(std::string_view text, std::size_t index) {
  return static_cast<unsigned char>(text[index]);
}

// Controls, the separators of lines and paragraphs, and all that sets the direction of text.
bool steers_terminal(char32_t code) {
  return code < ' ' || (code >= 0x7f && code <= 0x9f) || code == 0x061c || code == 0x200e ||
         code == 0x200f || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

std::string hex_digits(char32_t code, unsigned count) {
  std::string digits;
  while (count-- != 0) {
    digits += "0123456789abcdef"[(code >> (4 * count)) & 0xfU];
  }
  return digits;
}

std::string with_escapes(std::string_view text, std::string (*escape)(char32_t)) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~'; };
    if (const auto* end = std::ranges::find_if_not(text, is_plain); end != text.begin()) {
      result.append(text.begin(), end);
      text = {end, text.end()};
      continue;
    }
    const std::size_t length = utf8_length(text);
    const std::string_view character = length != 0 ? text.substr(0, length) : replacement_character;
    if (const char32_t code = code_point(character); steers_terminal(code)) {
      result += escape(code);
    } else {
      result += character;
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string trimmed_lower(std::string_view text) {
  std::string result(trimmed(text));
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') {  // Not tolower: the program owns the locale.
      letter = static_cast<char>(letter - 'A' + 'a');
    }
  }
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(separator), text.size());
    if (length != 0) {
      parts.emplace_back(text.substr(0, length));
    }
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) {
      result += separator;
    }
    result += part;
  }
  return result;
}

std::string alternatives(std::vector<std::string> words) {
  const std::string last = words.back();
  words.pop_back();
  return words.empty() ? last : concat(join(words, ", "), " or ", last);
}

std::size_t utf8_length(std::string_view text) {
  if (text.empty()) {
    return 0;
  }
  const unsigned lead = byte_at(text, 0);
  if (lead < 0x80) {
    return 1;
  }
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) {
    return 0;
  }
  // The second byte's range rules out overlong forms, surrogates and values past U+10FFFF.
  const unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte_at(text, 1) < low || byte_at(text, 1) > high) {
    return 0;
  }
  for (std::size_t index = 2; index < length; ++index) {
    if ((byte_at(text, index) & 0xc0U) != 0x80) {
      return 0;
    }
  }
  return length;
}

char32_t code_point(std::string_view character) {
  char32_t code = byte_at(character, 0) & (0xffU >> character.size());
  for (std::size_t index = 1; index < character.size(); ++index) {
    code = code << 6U | (byte_at(character, index) & 0x3fU);
  }
  return code;
}

bool is_utf8(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) {
    bits |= static_cast<unsigned char>(byte);
  }
  for (std::size_t length = 0; bits >= 0x80 && (length = utf8_length(text)) != 0;) {
    text.remove_prefix(length);
  }
  return bits < 0x80 || text.empty();
}

std::string valid_utf8(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    result += length != 0 ? text.substr(0, length) : replacement_character;
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string printable(std::string_view text) {
  return with_escapes(text, [](char32_t code) {
    return code <= 0xff ? "\\x" + hex_digits(code, 2) : "\\u" + hex_digits(code, 4);
  });
}

std::string printable_json(std::string_view json) {
  return with_escapes(json, [](char32_t code) {
    return code < ' ' ? std::string(1, static_cast<char>(code)) : "\\u" + hex_digits(code, 4);
  });
}

}  // namespace tracebay
