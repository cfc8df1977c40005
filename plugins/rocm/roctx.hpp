// Ranges and marks of ROCTX. Its new library reports through the SDK, and its old one directly.
#pragma once

#include <cstdint>
#include <string_view>

#include "api.hpp"

namespace tracebay::rocm::roctx {

void on_callback(std::string_view function, const api::Callback& callback, std::uint64_t& slot);

// If it is loaded. It has room for one listener, so this happens once: a later tool keeps the
// place.
void listen_to_old_library();

}  // namespace tracebay::rocm::roctx
