// What --help prints.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "core/trace/analysis/screen.hpp"

namespace tracebay::cli {

std::string overview(const analysis::Screen& screen, const std::vector<Command>& commands);
std::string help_text(const analysis::Screen& screen, const Command& command);

// The man page shares these.

// "tracebay report INPUT... -o FILE [OPTIONS]"
std::string synopsis(const Command& command);
// "-o, --output FILE"
std::string spelling(const Option& option);
// Its help, with its choices.
std::string explanation(const Option& option);

inline constexpr const char* units_note =
    "A TIME is a number of seconds, or has a unit: 250us, 500ms, 5s, 10m, 2h, 7d. A SIZE is a "
    "number of bytes, or has a unit in powers of 1024: 512K, 256M, 2G.";

}  // namespace tracebay::cli
