// A comparison in each of the forms that users see.
#pragma once

#include <cstdio>
#include <string>

#include "core/trace/analysis/diff/comparison.hpp"
#include "core/trace/analysis/screen.hpp"

namespace tracebay::analysis {

std::string as_text(const Screen& screen, const Comparison& comparison, std::size_t top_rows);
void write_json(const Comparison& comparison, std::FILE* file);
std::string as_html(const Comparison& comparison);

// "step time: 50.0 ms to 52.5 ms, +5.0%"
std::string describe(const Change& change);

}  // namespace tracebay::analysis
