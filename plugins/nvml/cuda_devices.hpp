// The GPUs that this process uses. NVML knows neither them nor the numbers that CUDA gives them.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace tracebay::nvml {

// Their PCI addresses, by CUDA's number. Neither loads nor starts the driver.
std::map<std::uint32_t, std::string> cuda_devices_in_use();

}  // namespace tracebay::nvml
