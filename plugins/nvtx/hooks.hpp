// The functions that each copy of NVTX in the process calls. A copy takes them once, so they stay
// in place between sessions.
#pragma once

#include <tracebay/sdk/context.hpp>

#include "api.hpp"

namespace tracebay::nvtx {

inline constinit sdk::CurrentSession<sdk::Context> current_session;

void fill_slots(const api::Modules& modules);
void fill_slots(const api::Extension& extension);

}  // namespace tracebay::nvtx
