// Checks and encodes what plugins emit.
#pragma once

#include <tracebay/plugin.h>

#include <span>

#include "core/host/writer/write_turn.hpp"

namespace tracebay::capture {

// Each record that is not kept is counted. The status is that of the last such record.
tracebay_status write_records(const WriteTurn& turn, std::uint16_t source,
                              std::span<const tracebay_record> records) noexcept;

// Writes the calling thread's stack, if a plugin gives one, and leaves `room` bytes in its chunk
// for the record that it belongs to.
void write_stack(const WriteTurn& turn, std::size_t room) noexcept;

tracebay_status write_link(const WriteTurn& turn, std::uint16_t source, std::uint64_t correlation,
                           std::uint32_t scope, std::uint64_t framework_id) noexcept;

tracebay_status write_clock_reading(const WriteTurn& turn, std::uint16_t source,
                                    std::uint32_t clock, std::uint64_t clock_ticks,
                                    std::uint64_t raw_before, std::uint64_t raw_after) noexcept;

}  // namespace tracebay::capture
