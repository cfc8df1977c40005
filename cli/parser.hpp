// Reads the command line. Only parser.cpp includes the library for it, which is slow to compile.
#pragma once

#include <span>
#include <vector>

#include "cli/command.hpp"

namespace tracebay::cli {

// Fills in the command's options from the words after its name. Gives false if they ask for help.
// Throws an invalid argument.
bool parse_options(const Command& command, std::span<char*> words);

}  // namespace tracebay::cli
