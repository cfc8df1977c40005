// All that depends on libaiupti's numbers and structs. A build has one of two implementations:
// layout_sdk.cpp takes them from IBM's headers, and layout_public.cpp knows the kernel record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "emitter.hpp"

namespace tracebay::aiu::layout {

// What this build cannot do, and how to get it; or null.
const char* limitation();

// A symbol that tells a library with these numbers from any other; or null.
const char* required_symbol();

// Whether calls carry the ids that ExternalIds pushes.
bool reads_external_ids();

// The activity kinds to enable, each once.
std::vector<int> kinds(const Selection& selection);

// The size of a record that starts with this byte, or 0 if the kind is unknown.
std::size_t record_size(std::uint8_t kind);

// Emits one record, or counts it as lost. Its size is that of the library's struct.
void decode(std::span<const std::uint8_t> record, Emitter& emitter);

}  // namespace tracebay::aiu::layout
