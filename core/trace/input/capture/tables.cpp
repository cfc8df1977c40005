#include "core/trace/input/capture/tables.hpp"

#include <algorithm>
#include <utility>

#include "core/trace/timeline/json_text.hpp"

namespace tracebay::timeline {
namespace {

constexpr std::size_t max_columns = 256;

Type column_type(const capture::Field& field) {
  const bool as_text = field.length != 0 || field.type == TRACEBAY_TYPE_HANDLE ||
                       field.type == TRACEBAY_TYPE_JSON || field.type > TRACEBAY_TYPE_DURATION;
  return as_text ? Type::text : static_cast<Type>(field.type);
}

Cell cell_of(const Arg& arg) {
  switch (arg.type) {
    case Type::integer:
    case Type::timestamp:
    case Type::duration:
      return arg.value.i;
    case Type::unsigned_integer:
      return arg.value.u;
    case Type::real:
      return arg.value.d;
    case Type::boolean:
      return arg.value.u != 0;
    default:
      return plain_value(arg, 0);
  }
}

}  // namespace

bool TableBuilder::add(const Event& row, const capture::Schema& schema) {
  if (bytes_ > max_table_bytes) {
    return false;
  }
  const auto [found, is_new] =
      by_title_.try_emplace({row.source, std::string(row.name.text())}, tables_.size());
  if (is_new) {
    tables_.push_back({row.source, found->first.second});
    bytes_ += sizeof(Table) + 2 * row.name.text().size();
  }
  // Schemas that share a title share a table, which has the columns of them all.
  Table& table = tables_[found->second];
  for (const capture::Field& field : schema.fields) {
    if (std::ranges::find(table.columns, field.key, &Column::name) == table.columns.end()) {
      if (table.columns.size() == max_columns) {
        return false;
      }
      table.columns.push_back({field.key, column_type(field), field.unit});
      bytes_ +=
          sizeof(Column) + field.key.size() + field.unit.size() + table.rows.size() * sizeof(Cell);
    }
  }
  std::vector<Cell>& cells = table.rows.emplace_back(table.columns.size());
  bytes_ += sizeof(std::vector<Cell>) + cells.size() * sizeof(Cell);
  for (const Arg& arg : row.args) {
    const auto column = std::ranges::find(table.columns, arg.key.text(), &Column::name);
    cells[static_cast<std::size_t>(column - table.columns.begin())] = cell_of(arg);
    bytes_ += arg.length;
  }
  return true;
}

std::vector<Table> TableBuilder::finish() {
  for (Table& table : tables_) {
    for (std::vector<Cell>& cells : table.rows) {
      cells.resize(table.columns.size());
    }
  }
  return std::move(tables_);
}

}  // namespace tracebay::timeline
