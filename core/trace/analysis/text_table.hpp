// Aligned columns and short figures for a terminal.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tracebay::analysis {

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

private:
  std::vector<Align> aligns_;
  std::vector<std::vector<std::string>> rows_;  // The titles first.
};

// Valid UTF-8 of at most `limit` characters, with "..." for what is cut out of the middle.
std::string shortened(std::string_view text, std::size_t limit);

std::string figure_text(double value);            // "12.5", with three digits or more
std::string time_text(std::int64_t nanoseconds);  // "1.25 ms"
std::string bytes_text(std::int64_t bytes);       // "4.10 kB"
std::string count_text(std::int64_t count);       // "12,345"
std::string percent_text(std::int64_t part, std::int64_t whole);

// "1 step", "2 steps"
std::string counted(std::integral auto count, const std::string& one, const std::string& many) {
  return count_text(static_cast<std::int64_t>(count)) + " " + (count == 1 ? one : many);
}

// For "file(line): function". A long name loses its middle, which would be the file and the line.
std::string without_upper_folders(const std::string& line);

}  // namespace tracebay::analysis
