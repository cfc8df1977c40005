// A summary in each of the forms that users see.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "core/trace/analysis/summary.hpp"

namespace tracebay::analysis {

// "cuda: 3 records dropped: no room"
std::string describe(const Loss& loss);

// Every section, for a terminal.
std::string as_text(const Summary& summary);

// Only the top device work and the plugins' tables. Empty if there are none.
std::string as_closing_text(const Summary& summary);

// These two have every name in full, so they are written as they are made.
void write_json(const Summary& summary, std::FILE* file);
void write_csv(const Summary& summary, std::FILE* file);

// One page that needs no other file, of at most max_report_size bytes.
inline constexpr std::size_t max_report_size = 1'900'000;
std::string as_html(const Summary& summary, std::string_view title);

}  // namespace tracebay::analysis
