// Where text for people goes: a terminal, or a pipe or file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tracebay::analysis {

// The numbers are those of the terminal's codes.
enum class Style : std::uint8_t { title = 1, faint = 2, bad = 31, good = 32, notable = 33 };

struct Screen {
  static constexpr std::size_t least_width = 40;

  std::optional<std::size_t> width;  // A pipe or file has none.
  bool has_colour = false;

  // For what would be hard to read at any length.
  [[nodiscard]] std::size_t page_width() const;

  // The text must be printable already.
  [[nodiscard]] std::string styled(Style style, const std::string& text) const;

  // Any text as one line, which is folded only to fit a terminal.
  [[nodiscard]] std::string line(const std::string& text, std::size_t indent = 0) const;

  // Any text as indented lines of the page's width, or nothing if it is empty.
  [[nodiscard]] std::string paragraph(const std::string& text, std::size_t indent) const;
};

// The cells of a terminal that printable text takes: two for a Chinese character, none for an
// accent.
std::size_t display_width(std::string_view text);

}  // namespace tracebay::analysis
