// Several timelines on one time axis.
#pragma once

#include <memory>
#include <vector>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::timeline {

// Renumbers pids, devices, correlations and external ids so that none collide. Events come input
// by input. The cycles of one process become one process. A single input is returned as it is.
std::unique_ptr<Timeline> merged(std::vector<std::unique_ptr<Timeline>> inputs);

}  // namespace tracebay::timeline
