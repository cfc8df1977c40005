// The table of functions that plugins call.
#pragma once

#include <tracebay/plugin.h>

#include <cstdint>

namespace tracebay::session {

extern const tracebay_host host_table;

// A sink is a number that is never reused, above its source's index.
inline constexpr unsigned source_bits = 16;

constexpr std::uint16_t source_of(tracebay_sink sink) { return static_cast<std::uint16_t>(sink); }

}  // namespace tracebay::session
