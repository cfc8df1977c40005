// A command's result, and the terminal that may show it.
#pragma once

#include <cstdio>
#include <string>

#include "core/trace/analysis/screen.hpp"

namespace tracebay::cli {

// Goes by the terminal, COLUMNS and NO_COLOR.
analysis::Screen screen_of(std::FILE* file);

// Throws if stdout did not take all of `what`.
void finish_output(const std::string& what);

// Prints a result that is one text, and finishes.
void print_result(const std::string& text, const std::string& what);

}  // namespace tracebay::cli
