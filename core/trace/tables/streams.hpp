// A job's tables as Arrow streams. Each reads nothing until it is asked for rows, keeps its job
// alive, and may have a thread of its own.
//
//   job -> shard -> sorted rows and their context -> columns -> stream
#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include "core/trace/tables/arrow/abi.hpp"
#include "core/trace/tables/job.hpp"
#include "core/trace/tables/table.hpp"

namespace tracebay::tables {

// Streams the table's rows, one shard after another.
ArrowArrayStream stream_table(const std::shared_ptr<Job>& job, Table table);

// All tables of one shard, from a single reading of it.
std::array<ArrowArrayStream, table_count> stream_shard(const std::shared_ptr<Job>& job,
                                                       std::size_t shard);

}  // namespace tracebay::tables
