// Some rows of a table, in Arrow's layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/trace/tables/arrow/abi.hpp"

namespace tracebay::tables {

// The buffers of one Arrow array.
struct ColumnData {
  enum class Type : std::uint8_t { integer, real, text, texts };

  const char* name;
  Type type;
  std::vector<std::size_t> nulls;
  std::vector<std::int64_t> integers;
  std::vector<double> reals;
  std::vector<std::int32_t> list_ends{0};
  std::vector<std::int32_t> text_ends{0};
  std::vector<char> characters;
};

// Each row puts the same names and types in the same order. The first makes the columns, so the
// function that writes a table's row is also its schema. Names are string literals.
class Columns {
public:
  void put(const char* name, std::int64_t value) {
    next(name, ColumnData::Type::integer).integers.push_back(value);
  }
  void put(const char* name, double value) {
    next(name, ColumnData::Type::real).reals.push_back(value);
  }
  void put(const char* name, std::string_view value) {
    add_text(next(name, ColumnData::Type::text), value);
  }
  void put(const char* name, std::span<const std::string_view> values);

  template <typename Value>
  void put(const char* name, const std::optional<Value>& value) {
    put(name, value.value_or(Value()));
    if (!value) {
      columns_[column_ - 1].nulls.push_back(rows_);
    }
  }

  void end_row() {
    column_ = 0;
    ++rows_;
  }

  [[nodiscard]] bool empty() const { return rows_ == 0; }
  [[nodiscard]] bool full() const { return rows_ >= max_rows || text_bytes_ >= max_text_bytes; }

  void export_schema(ArrowSchema& out) const;
  // Hands the rows over, and is then empty.
  void export_rows(ArrowArray& out);

private:
  static constexpr std::size_t max_rows = 8192;
  static constexpr std::size_t max_text_bytes = std::size_t{4} << 20;

  ColumnData& next(const char* name, ColumnData::Type type) {
    if (rows_ == 0 && column_ == columns_.size()) [[unlikely]] {
      add_column(name, type);
    }
    return columns_[column_++];
  }

  void add_column(const char* name, ColumnData::Type type);
  void add_text(ColumnData& column, std::string_view text);

  std::vector<ColumnData> columns_;
  std::size_t column_ = 0;
  std::size_t rows_ = 0;
  std::size_t text_bytes_ = 0;
};

inline std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace tracebay::tables
