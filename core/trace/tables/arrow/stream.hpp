// Rows as an Arrow stream, which makes them only when they are asked for.
#pragma once

#include <functional>

#include "core/trace/tables/arrow/columns.hpp"

namespace tracebay::tables {

// Puts the next row, or gives false at the end and from then on. It may throw.
using NextRow = std::function<bool(Columns&)>;

// `specimen` has the columns of the rows. The caller must release the stream.
ArrowArrayStream arrow_stream(Columns specimen, NextRow next_row);

}  // namespace tracebay::tables
