// Stands in for libcuda.so.1: it knows whether it is initialised, and runs the injection hook.
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "stand_in.hpp"

namespace {

std::atomic<bool> initialised{false};

CUresult observed(CUpti_CallbackId id) {
  if (const auto observer = stand_in_call_observer.load()) {
    observer(id, CUPTI_API_ENTER);
    observer(id, CUPTI_API_EXIT);
  }
  return initialised ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

}  // namespace

std::atomic<void (*)(CUpti_CallbackId, CUpti_ApiCallbackSite)> stand_in_call_observer{nullptr};

CUresult cuInit(unsigned int /*flags*/) {
  if (std::getenv("STAND_IN_NO_DEVICE") != nullptr) {
    return CUDA_ERROR_NO_DEVICE;
  }
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (void* library = !initialised && path != nullptr ? dlopen(path, RTLD_NOW) : nullptr) {
    auto* inject = reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"));
    if (inject == nullptr || inject() != 1) {
      return CUDA_ERROR_UNKNOWN;
    }
  }
  initialised = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  const char* claimed = std::getenv("STAND_IN_DRIVER_VERSION");
  *version = claimed != nullptr ? static_cast<int>(std::strtol(claimed, nullptr, 10)) : 13000;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = nullptr;
  return observed(CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent);
}

CUresult cuDeviceGetCount(int* count) {
  *count = 2;
  return initialised ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned* flags, int* active) {
  *flags = 0;
  *active = dev == (std::getenv("STAND_IN_ACTIVE_DEVICE") != nullptr ? 1 : 0) ? 1 : 0;
  return CUDA_SUCCESS;
}

// CUDA puts the fastest first, whatever its place on the bus.
CUresult cuDeviceGetPCIBusId(char* pciBusId, int len, CUdevice dev) {
  std::snprintf(pciBusId, len, "0000:0%d:00.0", 2 - dev);
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream /*stream*/, CUstreamCaptureMode /*mode*/) {
  return observed(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2);
}

CUresult cuStreamEndCapture(CUstream /*stream*/, CUgraph* /*graph*/) {
  return observed(CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture);
}
