// The flight extension, held to the letter of plugin.h.
#pragma once

#include <tracebay/plugin.h>

namespace tracebay::check {

extern const tracebay_flight_extension strict_flight;

}  // namespace tracebay::check
