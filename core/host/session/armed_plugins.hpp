// Asks the plugins that are armed, at exit, whether they have anything to say. That takes no
// allocation and no lock of ours.
#pragma once

#include "core/host/loader/plugin.hpp"

namespace tracebay::session::armed {

void add(const loader::Plugin& plugin);
// Between sessions.
void clear();

// Whether a vendor's runtime may have run without its plugin.
bool any_ran_unseen();

}  // namespace tracebay::session::armed
