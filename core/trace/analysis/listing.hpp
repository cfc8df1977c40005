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
inline constexpr std::size_t list_rows = 32;

template <typename T>
std::vector<T> operator+(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline std::string more_text(std::size_t count, std::size_t shown) {
  return count <= shown ? "" : "  and " + counted(count - shown, "more", "more") + "\n";
}

// A blank line, the title and the first `limit` items, or nothing if there are none. A `width`
// keeps the table within that many characters.
template <typename Item, typename CellsOf>
std::string listing(const std::string& title, const Columns& columns,
                    const std::vector<Item>& items, std::size_t limit, CellsOf cells_of,
                    std::optional<std::size_t> width = {}) {
  if (items.empty()) {
    return {};
  }
  TextTable table(columns);
  for (const Item& item : std::span(items).first(std::min(limit, items.size()))) {
    table.add(cells_of(item));
  }
  return "\n" + printable(title) + "\n" + (width ? table.text_within(*width) : table.text()) +
         more_text(items.size(), limit);
}

// Empty with one process, which drops the column.
inline std::string process_cell(const Summary& summary, std::size_t process) {
  return summary.processes.size() > 1 ? summary.processes[process].label : "";
}

// Empty for 0, which drops a column that has nothing else.
inline std::string time_cell(std::int64_t time) { return time == 0 ? "" : time_text(time); }

}  // namespace tracebay::analysis
