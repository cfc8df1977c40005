// The columns of the tables that describe a shard: its processes, devices and loss.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/trace/tables/arrow/columns.hpp"
#include "core/trace/tables/job.hpp"
#include "core/trace/tables/table.hpp"

namespace tracebay::tables {

// Each puts one row. The Info must outlive them.
using InfoRows = std::vector<std::function<void(Columns&)>>;

InfoRows info_rows(Table table, const timeline::Info& info,
                   std::span<const std::int64_t> process_ids, const Shard& shard);

Columns info_specimen(Table table);

}  // namespace tracebay::tables
