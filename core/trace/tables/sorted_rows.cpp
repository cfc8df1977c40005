#include "core/trace/tables/sorted_rows.hpp"

#include <utility>

#include "core/trace/tables/counter_values.hpp"
#include "core/trace/tables/packed.hpp"
#include "core/trace/timeline/counters.hpp"

namespace tracebay::tables {

SortedRows::SortedRows(Job& job, const Shard& shard, TableSet wanted)
    : wanted_(wanted), context_(job.info(shard).processes.size()) {
  const timeline::Info& info = job.info(shard);
  job.read(
      shard,
      [&](const timeline::Event& event) {
        context_.add(event, info.sources[event.source].process);
      },
      [&](const timeline::Event& event) { add(info, event); });
  context_.finish();
  for (Rows& rows : tables_) {
    rows.sorter.finish();
  }
}

void SortedRows::add(const timeline::Info& info, const timeline::Event& event) {
  if (const Table table = table_of(event); table != counters_table && wanted_[table]) {
    push(table, maker_.row_of(event, table));
  }
  if (wanted_[counters_table] && timeline::holds_counters(event)) {
    Row row = maker_.row_of(event, counters_table);
    row.kernel = event.shape == timeline::Shape::slice ? event.name : timeline::Symbol();
    for (const CounterValue& counter : counter_values(info, event)) {
      row.name = timeline::Symbol(counter.name);
      row.unit = counter.unit;
      row.value = counter.value;
      push(counters_table, row);
    }
  }
}

void SortedRows::push(Table table, const Row& row) {
  tables_[table].sorter.push({row.start, row.duration}, packed_room(row),
                             [&](char* out) { return pack(row, out); });
}

bool SortedRows::next(Table table, Row& row) {
  auto& [sorter, has_begun] = tables_[table];
  if (!std::exchange(has_begun, true)) {
    sorter.rewind();
  } else if (sorter.peek() != nullptr) {
    sorter.pop();
  }
  if (const auto* item = sorter.peek()) {
    unpack(item->bytes().begin(), row);
    row.start = item->key.start;
    row.duration = item->key.duration;
  }
  return sorter.peek() != nullptr;
}

}  // namespace tracebay::tables
