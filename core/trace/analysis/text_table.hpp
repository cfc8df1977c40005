// Aligned columns and short figures for a terminal.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tracebay::analysis {

inline constexpr std::size_t page_width = 100;

class TextTable {
public:
  enum Align : std::uint8_t { left, right };
  struct Column {
    std::string title;
    Align align = right;
  };

  explicit TextTable(const std::vector<Column>& columns);

  // Cells may hold any bytes: control characters are escaped, and long texts are shortened.
  void add(std::vector<std::string> cells);

  // Indented by two spaces. Columns without content are left out.
  [[nodiscard]] std::string text() const;

  // The same within `limit` characters a line. Columns that find no room continue in further
  // blocks, each under the first column.
  [[nodiscard]] std::string text_within(std::size_t limit) const;

private:
  [[nodiscard]] std::size_t width_of(std::size_t column) const;  // 0 without content.
  [[nodiscard]] std::string text_of(const std::vector<std::size_t>& columns) const;
  void narrow(std::size_t column, std::size_t width);

  std::vector<Align> aligns_;
  std::vector<std::vector<std::string>> rows_;  // The titles first.
};

// Any text as lines of the page's width. Each starts with a line break and `indent` spaces.
std::string paragraph(const std::string& text, std::size_t indent = 5);

// Valid UTF-8 of at most `limit` characters, with "..." for what is cut out of the middle.
std::string shortened(std::string_view text, std::size_t limit);

std::string figure_text(double value);            // "12.5", with three digits or more
std::string number_text(double value);            // "1,980", "0.125", "3.2e+15"
std::string time_text(std::int64_t nanoseconds);  // "1.25 ms"
std::string bytes_text(std::int64_t bytes);       // "4.10 kB"
std::string count_text(std::int64_t count);       // "12,345"
std::string percent_text(std::int64_t part, std::int64_t whole);

// "read (GB/s)", or just the name if it ends in its unit.
std::string with_unit(const std::string& name, const std::string& unit);

// "1 step", "2 steps"
std::string counted(std::integral auto count, const std::string& one, const std::string& many) {
  return count_text(static_cast<std::int64_t>(count)) + " " + (count == 1 ? one : many);
}

// For "file(line): function". A long name loses its middle, which would be the file and the line.
std::string without_upper_folders(const std::string& line);

}  // namespace tracebay::analysis
