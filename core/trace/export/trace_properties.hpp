// What an export says about the whole trace: the top-level keys of the JSON, besides its events.
#pragma once

#include <string>
#include <vector>

#include "core/trace/timeline/info.hpp"

namespace tracebay::exporting {

// Each key once. The rank comes first, since HTA takes the first one that it finds in the text.
std::vector<timeline::Property> trace_properties(const timeline::Info& info);

}  // namespace tracebay::exporting
