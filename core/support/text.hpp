// Small operations on text that people typed, or that others will be shown.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracebay {

std::string_view trimmed(std::string_view text);

// Trimmed and in lower case: the form in which names and keys are compared.
std::string trimmed_lower(std::string_view text);

// The non-empty parts.
std::vector<std::string> split(std::string_view text, char separator);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

// "a, b or c"
std::string alternatives(std::vector<std::string> words);

template <typename... Texts>
std::string concat(const Texts&... texts) {
  std::string result;
  (result.append(texts), ...);
  return result;
}

// The number, if that is all the text holds besides spaces.
template <typename Integer>
std::optional<Integer> whole_number(std::string_view text) {
  text = trimmed(text);
  Integer number{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.begin(), end, number);
  return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

// The length of the valid UTF-8 character that `text` starts with, or 0.
std::size_t utf8_length(std::string_view text);

// The text must be one valid UTF-8 character.
char32_t code_point(std::string_view character);

bool is_utf8(std::string_view text);

// Replaces each byte that is not UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view text);

// Also writes control and direction characters as escapes, so that a name can neither drive the
// terminal nor reorder its line.
std::string printable(std::string_view text);

// The same for those that JSON lets stand in a string. The value stays the same.
std::string printable_json(std::string_view json);

}  // namespace tracebay
