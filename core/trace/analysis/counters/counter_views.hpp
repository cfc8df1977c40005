// Counters for a terminal, as JSON, and for the report's charts.
#pragma once

#include <string>

#include "core/trace/analysis/json_view.hpp"
#include "core/trace/analysis/screen.hpp"

namespace tracebay::analysis {

std::string counters_text(const Screen& screen, const Summary& summary, std::size_t top_rows);

// The items of the list: first the series, and then each metric of each kernel.
void write_counters(const Summary& summary, const JsonLimits& limits, JsonOutput& out);

// The members that the report needs besides.
void write_counter_charts(const Summary& summary, const JsonLimits& limits, JsonOutput& out);

}  // namespace tracebay::analysis
