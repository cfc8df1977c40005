// Ranks and collectives, for a terminal, for JSON and for the report.
#pragma once

#include <string>

#include "core/trace/analysis/json_view.hpp"
#include "core/trace/analysis/screen.hpp"

namespace tracebay::analysis {

std::string collectives_text(const Screen& screen, const Summary& summary, std::size_t top_rows);

void write_collectives(const Summary& summary, std::size_t limit, JsonOutput& out);

// Ranks against steps, in a grid that stays small however many there are.
void write_heat_map(const Summary& summary, JsonOutput& out);

}  // namespace tracebay::analysis
