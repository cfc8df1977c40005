// The files that an installation has for man and for shells.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace tracebay::cli {

std::string man_page(const std::vector<Command>& commands);
std::string bash_completion(const std::vector<Command>& commands);
std::string zsh_completion(const std::vector<Command>& commands);

}  // namespace tracebay::cli
