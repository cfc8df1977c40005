#include "core/trace/analysis/text_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <span>

#include "core/support/text.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::size_t max_cell_width = 72;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; }

std::size_t character_count(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::size_t offset_of_character(std::string_view text, std::size_t index) {
  std::size_t offset = 0;
  for (; index > 0; --index) {
    offset += utf8_length(text.substr(offset));
  }
  return offset;
}

std::string fixed(double value, int decimals) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f", decimals, value);
  return text.data();
}

// Three significant digits, in the unit that suits them. Each unit is 1000 of the one before.
std::string in_units(std::int64_t amount, std::span<const char* const> units) {
  auto value = static_cast<double>(amount);
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) {
    value /= 1000;
  }
  return (unit == 0 ? fixed(value, 0) : figure_text(value)) + " " + units[unit];
}

}  // namespace

TextTable::TextTable(const std::vector<Column>& columns) {
  std::vector<std::string> titles;
  for (const Column& column : columns) {
    aligns_.push_back(column.align);
    titles.push_back(column.title);
  }
  add(std::move(titles));
}

void TextTable::add(std::vector<std::string> cells) {
  cells.resize(aligns_.size());
  for (std::string& cell : cells) {
    cell = shortened(printable(cell), max_cell_width);
  }
  rows_.push_back(std::move(cells));
}

std::size_t TextTable::width_of(std::size_t column) const {
  std::size_t width = 0;
  for (const auto& row : std::span(rows_).subspan(1)) {
    width = std::max(width, character_count(row[column]));
  }
  return width == 0 ? 0 : std::max(width, character_count(rows_[0][column]));
}

void TextTable::narrow(std::size_t column, std::size_t width) {
  for (auto& row : rows_) {
    row[column] = shortened(row[column], width);
  }
}

std::string TextTable::text() const {
  std::vector<std::size_t> columns(aligns_.size());
  std::iota(columns.begin(), columns.end(), 0);
  return text_of(columns);
}

std::string TextTable::text_within(std::size_t limit) const {
  constexpr std::size_t gap = 2;
  if (aligns_.size() < 2) {
    return text();
  }
  std::size_t widest = 0;
  for (std::size_t column = 1; column < aligns_.size(); ++column) {
    widest = std::max(widest, width_of(column));
  }
  // The first column must fit beside any other, and gives up at most half of the line for that.
  TextTable table = *this;
  table.narrow(0, limit - 2 * gap - std::min(widest, limit / 2));
  const std::size_t first = gap + table.width_of(0);
  std::string text;
  std::vector<std::size_t> block{0};
  std::size_t used = first;
  for (std::size_t column = 1; column < aligns_.size(); ++column) {
    table.narrow(column, limit - first - gap);
    const std::size_t width = table.width_of(column);
    if (width != 0 && used + gap + width > limit) {
      text += table.text_of(block) + "\n";
      block = {0};
      used = first;
    }
    block.push_back(column);
    used += width != 0 ? gap + width : 0;
  }
  return text + table.text_of(block);
}

std::string TextTable::text_of(const std::vector<std::size_t>& columns) const {
  std::vector<std::string> lines(rows_.size());
  for (const std::size_t column : columns) {
    const std::size_t width = width_of(column);
    if (width == 0) {
      continue;
    }
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const std::string& cell = rows_[row][column];
      const std::string gap(width - character_count(cell), ' ');
      lines[row] += "  " + (aligns_[column] == left ? cell + gap : gap + cell);
    }
  }
  std::string text;
  for (const std::string& line : lines) {
    text.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string paragraph(const std::string& text, std::size_t indent) {
  std::string lines;
  std::size_t used = page_width;
  for (const std::string& word : split(printable(text), ' ')) {
    const bool fits = used + 1 + word.size() <= page_width;
    lines.append(fits ? " " : "\n" + std::string(indent, ' ')).append(word);
    used = (fits ? used + 1 : indent) + word.size();
  }
  return lines;
}

std::string shortened(std::string_view text, std::size_t limit) {
  std::string valid = valid_utf8(text);
  const std::size_t count = character_count(valid);
  if (count > limit) {
    const std::size_t tail = limit / 4;
    const std::size_t from = offset_of_character(valid, limit - tail - 3);
    valid.replace(from, offset_of_character(valid, count - tail) - from, "...");
  }
  return valid;
}

std::string figure_text(double value) {
  return fixed(value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

std::string number_text(double value) {
  const double size = std::abs(value);
  if (size < 1e12 && (size >= 999.5 || size == std::floor(size))) {
    return (value < 0 ? "-" : "") + count_text(std::llround(size));
  }
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.3g", value);
  return text.data();
}

std::string with_unit(const std::string& name, const std::string& unit) {
  const bool says_it = name == unit || name.ends_with(" " + unit) ||
                       name.ends_with("(" + unit + ")") || (unit == "%" && name.ends_with('%'));
  return unit.empty() || says_it ? name : concat(name, " (", unit, ")");
}

std::string time_text(std::int64_t nanoseconds) {
  return nanoseconds == 0 ? "0" : in_units(nanoseconds, std::array{"ns", "us", "ms", "s"});
}

std::string bytes_text(std::int64_t bytes) {
  return in_units(bytes, std::array{"B", "kB", "MB", "GB", "TB"});
}

std::string count_text(std::int64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) {
    text.insert(end - 3, 1, ',');
  }
  return text;
}

std::string percent_text(std::int64_t part, std::int64_t whole) {
  const double share = whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
  return fixed(100 * share, 1) + "%";
}

std::string without_upper_folders(const std::string& line) {
  const std::size_t file = line.rfind('/', line.rfind("): "));
  const std::size_t folder = file == 0 || file == std::string::npos ? 0 : line.rfind('/', file - 1);
  return folder == 0 || folder == std::string::npos ? line : line.substr(folder + 1);
}

}  // namespace tracebay::analysis
