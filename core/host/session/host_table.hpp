// The table of functions that plugins call.
#pragma once

#include <tracebay/plugin.h>

#include <cstdint>

#include "core/host/writer/write_turn.hpp"

namespace tracebay::session {

extern const tracebay_host host_table;

// A sink has its source's index in the low bits, and above them a number that is never reused.
inline constexpr unsigned source_bits = 16;

constexpr std::uint16_t source_of(tracebay_sink sink) { return static_cast<std::uint16_t>(sink); }

inline bool accepts(const capture::WriteTurn& turn, tracebay_sink sink) {
  return turn && turn.capture().has_key(source_of(sink), sink);
}

}  // namespace tracebay::session
