// One reading of a shard: the rows of some of its tables in order of time, and their context.
#pragma once

#include <array>
#include <cstdint>
#include <tuple>

#include "core/trace/tables/job.hpp"
#include "core/trace/tables/row.hpp"
#include "core/trace/timeline/byte_sorter.hpp"

namespace tracebay::tables {

class SortedRows {
public:
  SortedRows(Job& job, const Shard& shard, TableSet wanted);

  [[nodiscard]] const Context& context() const { return context_; }

  // Each row comes once, and lives until the next. Each table may have a thread of its own.
  bool next(Table table, Row& row);

private:
  // A slice comes before those inside it.
  struct Order {
    std::int64_t start;
    std::int64_t duration;

    bool operator<(const Order& other) const {
      return std::tie(start, other.duration) < std::tie(other.start, duration);
    }
  };

  struct Rows {
    timeline::ByteSorter<Order> sorter;
    bool has_begun = false;
  };

  void add(const timeline::Info& info, const timeline::Event& event);
  void push(Table table, const Row& row);

  TableSet wanted_;
  Context context_;
  std::array<Rows, event_table_count> tables_;
  RowMaker maker_;
};

}  // namespace tracebay::tables
