// Turns PTI's views on and off for one session.
#pragma once

#include <cstdint>
#include <tracebay/sdk/sink.hpp>

#include "pti.hpp"

namespace tracebay::xpu {

// Enables the views of the kinds that the session wants, and returns the bit of each that is on.
// A view that fails gives a warning. Throws if all of them fail.
std::uint32_t enable_views(const Pti& pti, const sdk::Sink& sink);

void disable_views(const Pti& pti, std::uint32_t enabled);

// Disabling communication writes to the ITT client's domain, which Python's has freed by the time
// the process exits. After this, it stays on.
void spare_communication();

}  // namespace tracebay::xpu
