// A timeline sorted by time, in flat memory.
#pragma once

#include <memory>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::timeline {

// Events by start. Of those that start together: threads before devices, then the longer first,
// then ranges before the rest. So a slice precedes all that nest in it, and a launch its work.
// Reads the whole input at once, into a temporary file if it is large.
std::unique_ptr<Timeline> in_time_order(Timeline& input);

}  // namespace tracebay::timeline
