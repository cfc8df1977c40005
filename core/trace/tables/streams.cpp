#include "core/trace/tables/streams.hpp"

#include <mutex>
#include <optional>
#include <utility>

#include "core/trace/tables/arrow/stream.hpp"
#include "core/trace/tables/event_columns.hpp"
#include "core/trace/tables/info_columns.hpp"
#include "core/trace/tables/sorted_rows.hpp"

namespace tracebay::tables {
namespace {

// The first stream that needs the shard's rows reads it for all that share this.
class SharedReading {
public:
  SharedReading(std::shared_ptr<Job> job, std::size_t shard, TableSet wanted)
      : job_(std::move(job)), shard_(job_->shards().at(shard)), wanted_(wanted) {}

  SortedRows& rows() {
    const std::lock_guard lock(mutex_);
    return rows_ ? *rows_ : rows_.emplace(*job_, shard_, wanted_);
  }

  [[nodiscard]] const Shard& shard() const { return shard_; }
  [[nodiscard]] const timeline::Info& info() const { return job_->info(shard_); }
  [[nodiscard]] std::span<const std::int64_t> process_ids() const {
    return job_->process_ids(shard_);
  }

private:
  std::shared_ptr<Job> job_;
  const Shard& shard_;
  TableSet wanted_;
  std::mutex mutex_;
  std::optional<SortedRows> rows_;
};

class EventCursor {
public:
  EventCursor(std::shared_ptr<SharedReading> reading, Table table)
      : reading_(std::move(reading)), table_(table) {}

  bool next(Columns& out) {
    if (rows_ == nullptr) [[unlikely]] {
      rows_ = &reading_->rows();
      columns_.emplace(reading_->info(), reading_->process_ids(), rows_->context());
    }
    if (!rows_->next(table_, row_)) {
      return false;
    }
    columns_->put(table_, row_, out);
    return true;
  }

private:
  std::shared_ptr<SharedReading> reading_;
  Table table_;
  SortedRows* rows_ = nullptr;
  std::optional<EventColumns> columns_;
  Row row_;
};

NextRow rows_of(const std::shared_ptr<SharedReading>& reading, Table table) {
  if (table < event_table_count) {
    return [cursor = std::make_shared<EventCursor>(reading, table)](Columns& out) {
      return cursor->next(out);
    };
  }
  return
      [reading, rows = info_rows(table, reading->info(), reading->process_ids(), reading->shard()),
       done = std::size_t{0}](Columns& out) mutable {
        if (done == rows.size()) {
          return false;
        }
        rows[done++](out);
        return true;
      };
}

Columns specimen_of(Table table) {
  return table < event_table_count ? EventColumns::specimen(table) : info_specimen(table);
}

}  // namespace

ArrowArrayStream stream_table(const std::shared_ptr<Job>& job, Table table) {
  return arrow_stream(specimen_of(table), [job, table, shard = std::size_t{0},
                                           next_row = NextRow()](Columns& out) mutable {
    while (!next_row || !next_row(out)) {
      next_row = nullptr;
      if (shard == job->shards().size()) {
        return false;
      }
      next_row =
          rows_of(std::make_shared<SharedReading>(job, shard++, TableSet().set(table)), table);
    }
    return true;
  });
}

std::array<ArrowArrayStream, table_count> stream_shard(const std::shared_ptr<Job>& job,
                                                       std::size_t shard) {
  const auto reading = std::make_shared<SharedReading>(job, shard, TableSet().set());
  std::array<ArrowArrayStream, table_count> streams{};
  for (std::size_t index = 0; index < table_count; ++index) {
    const auto table = static_cast<Table>(index);
    streams[index] = arrow_stream(specimen_of(table), rows_of(reading, table));
  }
  return streams;
}

}  // namespace tracebay::tables
