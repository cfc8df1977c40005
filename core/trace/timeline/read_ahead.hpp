// Reads a timeline on one thread while another takes its batches.
#pragma once

#include <functional>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::timeline {

// `take` gets every batch in order, on the calling thread.
void read_ahead(Timeline& input, const std::function<void(const Batch&)>& take);

}  // namespace tracebay::timeline
