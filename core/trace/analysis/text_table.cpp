#include "core/trace/analysis/text_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <span>

#include "core/support/text.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::size_t max_cell_width = 72;
constexpr std::size_t readable_width = 24;  // Of a name that had to be shortened.
constexpr std::size_t least_cell_width = 6;
constexpr std::size_t column_gap = 2;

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

std::string shortened_to_width(const std::string& text, std::size_t width) {
  std::string shown = text;
  for (std::size_t limit = width; display_width(shown) > width && limit > 2; --limit) {
    shown = shortened(text, limit);
  }
  return shown;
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
    layouts_.push_back(column.layout);
    titles.push_back(column.title);
  }
  add(std::move(titles));
}

void TextTable::add(std::vector<std::string> cells) {
  cells.resize(layouts_.size());
  for (std::string& cell : cells) {
    cell = shortened(printable(cell), max_cell_width);
  }
  rows_.push_back(std::move(cells));
}

std::size_t TextTable::width_of(const Block& block) {
  std::size_t width = 0;
  for (const Place& place : block) {
    width += column_gap + place.width;
  }
  return width;
}

TextTable::Block TextTable::whole() const {
  Block block;
  for (std::size_t column = 0; column < layouts_.size(); ++column) {
    std::size_t width = 0;
    for (const auto& row : std::span(rows_).subspan(1)) {
      width = std::max(width, display_width(row[column]));
    }
    if (width != 0) {
      block.push_back({column, std::max(width, display_width(rows_[0][column]))});
    }
  }
  return block;
}

// Takes from the widest text, until the block fits or none is wider than `least`.
TextTable::Block TextTable::squeezed(Block block, std::size_t limit, std::size_t least) const {
  const auto text_width = [&](const Place& place) {
    return layouts_[place.column] == right ? 0 : place.width;
  };
  while (width_of(block) > limit) {
    Place& widest = *std::ranges::max_element(block, {}, text_width);
    if (text_width(widest) <= least) {
      break;
    }
    --widest.width;
  }
  return block;
}

std::vector<TextTable::Block> TextTable::blocks_within(std::size_t limit) const {
  Block rest = whole();
  if (const Block one = squeezed(rest, limit, readable_width); width_of(one) <= limit) {
    return {one};
  }
  const auto is_head = [&](const Place& place) { return layouts_[place.column] == heads_row; };
  const auto heads_end =
      std::max(std::ranges::stable_partition(rest, is_head).begin(), rest.begin() + 1);
  const Block heads = squeezed({rest.begin(), heads_end}, limit / 2, least_cell_width);
  const std::size_t room = std::max(limit, width_of(heads) + column_gap + least_cell_width) -
                           width_of(heads) - column_gap;
  std::vector<Block> blocks{heads};
  for (Place place : std::span(heads_end, rest.end())) {
    place.width = std::min(place.width, room);
    if (width_of(blocks.back()) + column_gap + place.width > limit) {
      blocks.push_back(heads);
    }
    blocks.back().push_back(place);
  }
  return blocks;
}

std::string TextTable::text(const Screen& screen) const {
  std::string text;
  for (const Block& block : blocks_within(screen.width.value_or(SIZE_MAX))) {
    text += (text.empty() ? "" : "\n") + text_of(block, screen);
  }
  return text;
}

std::string TextTable::text_of(const Block& block, const Screen& screen) const {
  std::string text;
  for (const auto& row : rows_) {
    std::string line;
    for (const auto& [column, width] : block) {
      const std::string cell = shortened_to_width(row[column], width);
      const std::string padding(width - std::min(width, display_width(cell)), ' ');
      line.append(column_gap, ' ') += layouts_[column] == right ? padding + cell : cell + padding;
    }
    line.resize(line.find_last_not_of(' ') + 1);
    text += (text.empty() ? screen.styled(Style::faint, line) : line) + '\n';
  }
  return text;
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
