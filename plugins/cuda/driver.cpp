#include "driver.hpp"

#include <cuda.h>
#include <unistd.h>

#include <array>
#include <string>
#include <tracebay/sdk/vendor_library.hpp>

namespace tracebay::cuda::driver {
namespace {

constexpr const char* file_prefix = "libcuda.so";

sdk::VendorLibrary open() {
  if (const auto mapped = sdk::VendorLibrary::mapped(file_prefix)) {
    return *mapped;
  }
  try {
    return sdk::VendorLibrary::open(std::array{std::string("libcuda.so.1")});
  } catch (const sdk::Error& error) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, std::string("no NVIDIA driver: ") + error.what());
  }
}

void check(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE,
                     result == CUDA_ERROR_NO_DEVICE
                         ? "the NVIDIA driver finds no device"
                         : std::string(call) + " failed with error " + std::to_string(result));
  }
}

CUresult ask_for_context() {
  const auto library = sdk::VendorLibrary::mapped(file_prefix);
  auto* ask = library ? library->find<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent") : nullptr;
  CUcontext context = nullptr;
  return ask != nullptr ? ask(&context) : CUDA_ERROR_NOT_INITIALIZED;
}

}  // namespace

bool is_mapped() { return sdk::find_mapped(file_prefix) != nullptr; }

// The second file is the GPU of Windows Subsystem for Linux.
bool seems_installed() {
  return is_mapped() || access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

bool is_running() { return ask_for_context() == CUDA_SUCCESS; }

int major_version() {
  decltype(cuDriverGetVersion)* get_version = nullptr;
  open().require(get_version, "cuDriverGetVersion");
  int version = 0;
  check(get_version(&version), "cuDriverGetVersion");
  return version / 1000;
}

void require_device() {
  decltype(cuInit)* initialise = nullptr;
  open().require(initialise, "cuInit");
  check(initialise(0), "cuInit");
}

}  // namespace tracebay::cuda::driver
