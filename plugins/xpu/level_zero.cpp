#include "level_zero.hpp"

#include <array>
#include <cstdlib>
#include <cstring>

#include "hook/hook.h"
#include "level_zero_calls.hpp"
#include "metric_access.hpp"
#include "search.hpp"

namespace tracebay::xpu {
namespace {

constexpr std::string_view driver_prefix = "libze_intel_gpu";
constexpr std::uint32_t gpu_drivers_only = 1;
constexpr std::uint32_t gpu_type = 1;
constexpr std::uint32_t oldest_api = 0x10003;  // PTI asserts 1.3.

struct DeviceProperties {
  std::uint32_t structure_type = 3;
  void* next = nullptr;
  std::uint32_t type = 0;
  std::array<std::uint8_t, 76> unused{};
  Uuid uuid{};
  std::array<char, 256> name{};
};
static_assert(sizeof(DeviceProperties) == 368);

// The head of a description, and zeros for the members of those that we pass.
struct Description {
  std::uint32_t structure_type;
  const void* next = nullptr;
  std::array<std::uint32_t, 2> members{};
};
constexpr Description context_description{0xd};
constexpr Description command_list_description{0xf};
constexpr Description event_pool_description{0x10, nullptr, {/*host visible*/ 1, /*count*/ 1}};

}  // namespace

sdk::VendorLibrary open_loader(const std::string& folder) {
  if (auto mapped = sdk::VendorLibrary::mapped(XPU_LOADER_PREFIX)) {
    return *mapped;
  }
  const std::string name = XPU_LOADER_PREFIX ".1";
  const std::string chosen = sdk::environment("ZEL_LIBRARY_PATH");  // As SYCL does.
  const std::string beside = (chosen.empty() ? folder : chosen) + '/' + name;
  try {
    return sdk::VendorLibrary::open(std::array{exists(beside) ? beside : name});
  } catch (const sdk::Error& error) {
    throw sdk::Error(error.status(), std::string("no Level Zero loader: ") + error.what());
  }
}

void allow_tracing(const sdk::VendorLibrary& loader) {
  if (loader.find<void()>("zelEnableTracingLayer") == nullptr) {
    setenv("ZE_ENABLE_TRACING_LAYER", "1", 0);
  }
}

bool restore_tracing(const sdk::VendorLibrary& loader) {
  if (sdk::environment("ZE_ENABLE_TRACING_LAYER") == "1") {
    return true;  // That tracing is part of the table.
  }
  // The loader counts its tracers, and changes the table only for the first.
  constexpr int most_tracers = 64;
  int tracers = 0;
  for (bool on = true; tracers < most_tracers; ++tracers) {
    if (!succeeds(loader, "zelGetTracingLayerState", &on)) {
      return false;
    }
    if (!on || !succeeds(loader, "zelDisableTracingLayer")) {
      break;
    }
  }
  for (; tracers > 0; --tracers) {
    succeeds(loader, "zelEnableTracingLayer");
  }
  return true;
}

std::vector<Gpu> find_gpus(const sdk::VendorLibrary& loader) {
  std::uint32_t (*init)(std::uint32_t) = nullptr;
  std::uint32_t (*get_api_version)(void*, std::uint32_t*) = nullptr;
  std::uint32_t (*get_properties)(void*, DeviceProperties*) = nullptr;
  loader.require(init, "zeInit");
  loader.require(get_api_version, "zeDriverGetApiVersion");
  loader.require(get_properties, "zeDeviceGetProperties");

  const auto drivers =
      init(gpu_drivers_only) == 0 ? list_handles(loader, "zeDriverGet") : std::vector<void*>();
  if (drivers.empty()) {
    std::string why = "the Level Zero loader finds no GPU driver";
    if (sdk::environment(metrics_variable) == "1") {
      why += std::string(", perhaps because it was asked for metrics. ") + metrics_advice;
    }
    throw sdk::Error(TRACEBAY_UNAVAILABLE, why);
  }
  if (std::uint32_t api = 0; get_api_version(drivers.front(), &api) != 0 || api < oldest_api) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, "the GPU driver is older than Level Zero 1.3");
  }
  std::vector<Gpu> gpus;
  for (void* driver : drivers) {
    for (void* device : list_handles(loader, "zeDeviceGet", driver)) {
      DeviceProperties properties;
      if (get_properties(device, &properties) == 0 && properties.type == gpu_type) {
        properties.name.back() = '\0';
        gpus.push_back({properties.uuid, properties.name.data(), driver, device});
      }
    }
  }
  if (gpus.empty()) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, "the Level Zero driver finds no GPU");
  }
  return gpus;
}

bool may_have_queues() {
  return sdk::find_mapped(driver_prefix) != nullptr ||
         !sdk::environment("ZE_ENABLE_ALT_DRIVERS").empty();
}

// The question that PTI itself asks.
bool has_introspection(const sdk::VendorLibrary& loader, const Gpu& gpu, bool directly) {
  const auto asked = directly ? sdk::VendorLibrary::mapped(driver_prefix) : loader;
  void* context = nullptr;
  void* pool = nullptr;
  std::uint32_t flags = 0;
  const bool answers =
      succeeds(loader, "zeContextCreate", gpu.driver, &context_description, &context) &&
      succeeds(loader, "zeEventPoolCreate", context, &event_pool_description, 0U, nullptr, &pool) &&
      asked && succeeds(*asked, "zeEventPoolGetFlags", pool, &flags);
  if (pool != nullptr) {
    succeeds(loader, "zeEventPoolDestroy", pool);
  }
  if (context != nullptr) {
    succeeds(loader, "zeContextDestroy", context);
  }
  return answers;
}

void Nudge::operator()() {
  void* list = nullptr;
  if ((context_ != nullptr ||
       succeeds(loader_, "zeContextCreate", gpu_.driver, &context_description, &context_)) &&
      succeeds(loader_, "zeCommandListCreate", context_, gpu_.device, &command_list_description,
               &list)) {
    succeeds(loader_, "zeCommandListReset", list);
    succeeds(loader_, "zeCommandListDestroy", list);
  }
}

}  // namespace tracebay::xpu
