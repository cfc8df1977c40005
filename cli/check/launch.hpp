// Sets a process up for a plugin, as `tracebay record` does.
#pragma once

#include "cli/check/check.hpp"
#include "core/host/loader/plugin.hpp"

namespace tracebay::check {

// Makes a dry instance, and sets the variables that it asks for. Says whether there were any.
bool prepare_launch(const loader::Plugin& plugin, const Request& request);

}  // namespace tracebay::check
