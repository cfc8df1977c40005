// The host's extension through which plugins tell what is in flight.
#pragma once

#include <tracebay/plugin.h>

namespace tracebay::session {

extern const tracebay_flight_extension flight_table;

}  // namespace tracebay::session
