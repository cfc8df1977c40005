#include "layer.hpp"

#include <dlfcn.h>
#include <tracebay/types.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <tracebay/sdk/guard.hpp>

#include "calls.hpp"
#include "devices.hpp"
#include "queues.hpp"
#include "recorder.hpp"

namespace tracebay::opencl {

constinit cl_icd_dispatch next{};

namespace {

constexpr cl_uint entry_count = sizeof(cl_icd_dispatch) / sizeof(void*);

constinit cl_icd_dispatch hooks{};
constinit std::atomic<bool> loaded{false};
constinit std::mutex joining;

// A flush may call down the chain after the program has closed the loader, which would unload it.
void keep_loaded(const void* address) {
  Dl_info library{};
  if (dladdr(address, &library) != 0) {
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

// A second loader in the process shares the first one's chain: each handle leads to its driver.
void join(const cl_icd_dispatch& target, cl_uint count, const void* in_loader) {
  keep_loaded(in_loader);
  keep_loaded(reinterpret_cast<const void*>(target.clFinish));
  const std::scoped_lock lock(joining);
  if (!loaded) {
    std::memcpy(&next, &target, std::min(count, entry_count) * sizeof(void*));
    hook_devices(hooks);
    hook_queues(hooks);
    hook_calls(hooks);
    loaded = true;
  }
}

}  // namespace

bool layer_is_loaded() { return loaded; }

cl_int answer(const void* value, std::size_t size, std::size_t room, void* destination,
              std::size_t* size_out) {
  if (destination != nullptr && size != 0) {
    if (room < size) {
      return CL_INVALID_VALUE;
    }
    std::memcpy(destination, value, size);
  }
  if (size_out != nullptr) {
    *size_out = size;
  }
  return CL_SUCCESS;
}

}  // namespace tracebay::opencl

extern "C" TRACEBAY_EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value,
                                                 size_t* size) {
  using tracebay::opencl::answer;
  constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  constexpr cl_layer_info layer_name = 0x4241;  // CL_LAYER_NAME, which older headers lack.
  constexpr char title[] = "Tracebay";
  switch (name) {
    case CL_LAYER_API_VERSION:
      return answer(&version, sizeof version, room, value, size);
    case layer_name:
      return answer(title, sizeof title, room, value, size);
    default:
      return CL_INVALID_VALUE;
  }
}

// Not one exported function calling the other: another layer's symbol could take its place.
static cl_int init_layer(cl_uint count, const cl_icd_dispatch* target, cl_uint* count_out,
                         const cl_icd_dispatch** table, const void* caller) {
  namespace opencl = tracebay::opencl;
  // Every loader that has layers knows OpenCL 2.2, which is all that the hooks need.
  constexpr cl_uint needed = offsetof(cl_icd_dispatch, clSetProgramReleaseCallback) / sizeof(void*);
  if (target == nullptr || count_out == nullptr || table == nullptr || count < needed) {
    return CL_INVALID_VALUE;
  }
  opencl::join(*target, count, caller);
  *count_out = std::min(count, opencl::entry_count);
  *table = &opencl::hooks;
  return CL_SUCCESS;
}

extern "C" TRACEBAY_EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target,
                                              cl_uint* count_out, const cl_icd_dispatch** table) {
  return init_layer(count, target, count_out, table, __builtin_return_address(0));
}

// ocl-icd 2.3.5 rejects a layer that lacks this form.
extern "C" TRACEBAY_EXPORT cl_int clInitLayerWithProperties(cl_uint count,
                                                            const cl_icd_dispatch* target,
                                                            cl_uint* count_out,
                                                            const cl_icd_dispatch** table,
                                                            const cl_ulong* properties) {
  if (properties != nullptr && *properties != 0) {
    return CL_INVALID_PROPERTY;  // None is defined.
  }
  return init_layer(count, target, count_out, table, __builtin_return_address(0));
}

// The loader is about to unload the layers and the drivers. Since it is kept, this is at exit.
extern "C" TRACEBAY_EXPORT cl_int clDeinitLayer() {
  tracebay::sdk::guard(nullptr, [] { tracebay::opencl::recorder().leave_chain(); });
  return CL_SUCCESS;
}
