// Titled tables for a terminal.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/support/text.hpp"
#include "core/trace/analysis/summary.hpp"
#include "core/trace/analysis/text_table.hpp"

namespace tracebay::analysis {

using Cells = std::vector<std::string>;
using Columns = std::vector<TextTable::Column>;
inline constexpr auto left = TextTable::left;
inline constexpr auto heads_row = TextTable::heads_row;
inline constexpr std::size_t list_rows = 32;

template <typename T>
std::vector<T> operator+(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline std::string more_text(std::size_t count, std::size_t shown) {
  return count <= shown ? "" : "  and " + counted(count - shown, "more", "more") + "\n";
}

// It follows a blank line.
inline std::string heading(const Screen& screen, const std::string& title) {
  return "\n" + screen.styled(Style::title, screen.line(title));
}

// For tables that have any number of columns, and so need a limit in a pipe too.
inline Screen with_width(Screen screen) {
  screen.width = screen.width.value_or(screen.page_width());
  return screen;
}

// A heading and the first `limit` items, or nothing if there are none.
template <typename Item, typename CellsOf>
std::string listing(const Screen& screen, const std::string& title, const Columns& columns,
                    const std::vector<Item>& items, std::size_t limit, CellsOf cells_of) {
  if (items.empty()) {
    return {};
  }
  TextTable table(columns);
  for (const Item& item : std::span(items).first(std::min(limit, items.size()))) {
    table.add(cells_of(item));
  }
  return heading(screen, title) + table.text(screen) + more_text(items.size(), limit);
}

// Empty with one process, which drops the column.
inline std::string process_cell(const Summary& summary, std::size_t process) {
  return summary.processes.size() > 1 ? summary.processes[process].label : "";
}

// Empty for 0, which drops a column that has nothing else.
inline std::string time_cell(std::int64_t time) { return time == 0 ? "" : time_text(time); }

}  // namespace tracebay::analysis
