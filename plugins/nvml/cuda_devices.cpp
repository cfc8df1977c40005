#include "cuda_devices.hpp"

#include <array>
#include <tracebay/sdk/vendor_library.hpp>

namespace tracebay::nvml {

std::map<std::uint32_t, std::string> cuda_devices_in_use() {
  const auto driver = sdk::VendorLibrary::mapped("libcuda.so");
  if (!driver) {
    return {};
  }
  int (*count_devices)(int*) = nullptr;
  int (*get_device)(int*, int) = nullptr;
  int (*get_context_state)(int, unsigned*, int*) = nullptr;
  int (*get_address)(char*, int, int) = nullptr;
  driver->require(count_devices, "cuDeviceGetCount");
  driver->require(get_device, "cuDeviceGet");
  driver->require(get_context_state, "cuDevicePrimaryCtxGetState");
  driver->require(get_address, "cuDeviceGetPCIBusId");

  int count = 0;
  if (count_devices(&count) != 0) {
    return {};  // The program has not initialised it.
  }
  std::map<std::uint32_t, std::string> in_use;
  for (int index = 0; index < count; ++index) {
    int device = 0;
    unsigned flags = 0;
    int is_active = 0;
    std::array<char, 32> address{};
    // Each rank of a job sees all of its host's GPUs, but has a context on one.
    if (get_device(&device, index) == 0 &&
        (count == 1 || (get_context_state(device, &flags, &is_active) == 0 && is_active != 0)) &&
        get_address(address.data(), address.size() - 1, device) == 0) {
      in_use[static_cast<std::uint32_t>(index)] = address.data();
    }
  }
  return in_use;
}

}  // namespace tracebay::nvml
