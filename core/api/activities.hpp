// Shows a timeline to a framework's visitor, in the types of the C API.
#pragma once

#include <tracebay/tracebay.h>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::api {

void visit_activities(timeline::Timeline& input, tracebay_activity_visitor visit, void* context);

}  // namespace tracebay::api
