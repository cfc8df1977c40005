// Extended payloads: structs that a registered schema describes, such as NCCL's sizes.
#pragma once

#include <cstdint>

#include "api.hpp"
#include "event.hpp"
#include "registry.hpp"

namespace tracebay::nvtx {

// Each copies what it is given, and gives the id that payloads will name.
std::uint64_t register_schema(Domain& domain, const api::Schema& schema);
std::uint64_t register_enum(Domain& domain, const api::Enum& declared);

// Numbers, enums and texts of a static schema become arguments. Anything else marks the event.
void decode_payload(const api::Data& payload, Event& event);

}  // namespace tracebay::nvtx
