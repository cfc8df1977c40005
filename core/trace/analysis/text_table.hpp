// Aligned columns and short figures for a terminal.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/trace/analysis/screen.hpp"

namespace tracebay::analysis {

class TextTable {
public:
  // Numbers lie to the right, and texts to the left. A text may tell which row it is.
  enum Layout : std::uint8_t { right, left, heads_row };
  struct Column {
    std::string title;
    Layout layout = right;
  };

  explicit TextTable(const std::vector<Column>& columns);

  // Cells may hold any bytes: control characters are escaped, and long texts are shortened.
  void add(std::vector<std::string> cells);

  // Indented by two spaces. Columns without content are left out. To fit the screen, long texts
  // are shortened further. If that is not enough, columns continue in further blocks, each with
  // those that head the rows, or else with the first.
  [[nodiscard]] std::string text(const Screen& screen) const;

private:
  struct Place {
    std::size_t column;
    std::size_t width;
  };
  using Block = std::vector<Place>;

  static std::size_t width_of(const Block& block);
  [[nodiscard]] Block whole() const;
  [[nodiscard]] Block squeezed(Block block, std::size_t limit, std::size_t least) const;
  [[nodiscard]] std::vector<Block> blocks_within(std::size_t limit) const;
  [[nodiscard]] std::string text_of(const Block& block, const Screen& screen) const;

  std::vector<Layout> layouts_;
  std::vector<std::vector<std::string>> rows_;  // The titles first.
};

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
