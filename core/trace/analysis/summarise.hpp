// From a timeline to its figures, in one reading and in bounded memory.
#pragma once

#include <string>

#include "core/trace/analysis/summary.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::analysis {

Summary summarise(timeline::Timeline& input, std::int64_t origin);

// For the end of `tracebay record`: the top device work and the plugins' tables, safe for a
// terminal. Each part starts with a blank line. It needs no temporary file.
std::string closing_table(timeline::Timeline& input);

}  // namespace tracebay::analysis
