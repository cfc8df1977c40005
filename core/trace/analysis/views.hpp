// A summary in each of the forms that users see.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "core/trace/analysis/page.hpp"
#include "core/trace/analysis/screen.hpp"
#include "core/trace/analysis/summary.hpp"

namespace tracebay::analysis {

// "cuda: 3 records dropped: no room"
std::string describe(const Loss& loss);

inline constexpr std::size_t usual_top_rows = 10;

// Every section, for a terminal.
std::string as_text(const Screen& screen, const Summary& summary,
                    std::size_t top_rows = usual_top_rows);

// Only the findings, the top device work and the plugins' tables. Each starts with a blank line.
std::string as_closing_text(const Screen& screen, const Summary& summary);

// These two have every name in full, so they are written as they are made.
void write_json(const Summary& summary, std::FILE* file);
void write_csv(const Summary& summary, std::FILE* file);

// One page that needs no other file, of at most max_report_size bytes.
std::string as_html(const Summary& summary, std::string_view title);

}  // namespace tracebay::analysis
