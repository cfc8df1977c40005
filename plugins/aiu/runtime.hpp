// Tells whether this process runs flex, IBM's runtime, without starting it.
#pragma once

#include <optional>
#include <string>
#include <tracebay/sdk/vendor_library.hpp>

namespace tracebay::aiu {

// The path of the runtime's library, if it is mapped. Importing torch_spyre is enough for that.
std::optional<std::string> runtime_path();

bool runtime_is_mapped();
std::optional<sdk::VendorLibrary> mapped_runtime();

// The runtime opens its card through VFIO when it initialises.
bool has_card_open();

}  // namespace tracebay::aiu
