// What a process is doing, or was when it ended, from its last file and its pool.
#pragma once

#include <string>

#include "core/trace/timeline/status.hpp"

namespace tracebay::capture {

// Of a process that lives, it says that it has answered.
timeline::ProcessStatus read_status(const std::string& last_file);

// Quicker, but only for a process that lives, and without its threads' names.
timeline::ProcessStatus glance_at(const std::string& last_file);

}  // namespace tracebay::capture
