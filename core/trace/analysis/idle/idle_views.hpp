// The findings and the idle time of a summary, as text and as JSON.
#pragma once

#include <string>

#include "core/trace/analysis/json_view.hpp"
#include "core/trace/analysis/screen.hpp"

namespace tracebay::analysis {

// One line, or nothing.
std::string steady_state_text(const Screen& screen, const Summary& summary);

// These start with a blank line, or are empty.
std::string findings_text(const Screen& screen, const Summary& summary);
std::string idle_text(const Screen& screen, const Summary& summary, std::size_t device_rows,
                      std::size_t gap_rows);

void write_causes(const IdleTimes& idle, JsonOutput& out);
void write_idle_members(const Summary& summary, const JsonLimits& limits, JsonOutput& out);

}  // namespace tracebay::analysis
