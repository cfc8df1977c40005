// Steps, as the program announces them or as plugins find them.
#pragma once

#include <cstdint>

#include "core/host/writer/write_turn.hpp"

namespace tracebay::session::steps {

// Begins a step of the program's own, which lasts until the thread's next. False if it was dropped.
bool begin(const capture::WriteTurn& turn, std::uint64_t number);
void end(const capture::WriteTurn& turn);

// See mark_step in plugin.h.
void mark(const capture::WriteTurn& turn, std::uint16_t source, std::uint32_t edge);

// For a new capture.
void reset();

}  // namespace tracebay::session::steps
