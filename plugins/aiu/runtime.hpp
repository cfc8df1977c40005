// Tells whether this process runs flex, IBM's runtime, without touching it.
#pragma once

#include <optional>
#include <string>

namespace tracebay::aiu {

// The path of the runtime's library, if it is mapped. Importing torch_spyre is enough for that.
std::optional<std::string> runtime_path();

bool runtime_is_mapped();

// The runtime opens its card through VFIO when it initialises.
bool has_card_open();

}  // namespace tracebay::aiu
