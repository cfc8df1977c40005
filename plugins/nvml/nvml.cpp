#include "nvml.hpp"

#include <tracebay/sdk/vendor_library.hpp>

namespace tracebay::nvml {
namespace {

template <typename Function>
bool find(const sdk::VendorLibrary& library, Function*& function, const char* symbol) {
  function = library.find<Function>(symbol);
  return function != nullptr;
}

}  // namespace

Nvml Nvml::open() {
  const auto library = sdk::VendorLibrary::open(std::array{std::string("libnvidia-ml.so.1")});
  Nvml nvml{.path = library.path()};
  library.require(nvml.initialise, "nvmlInit_v2");
  library.require(nvml.shut_down, "nvmlShutdown");
  library.require(nvml.error_text, "nvmlErrorString");
  library.require(nvml.device_at, "nvmlDeviceGetHandleByPciBusId_v2");
  library.require(nvml.name, "nvmlDeviceGetName");
  library.require(nvml.power, "nvmlDeviceGetPowerUsage");
  library.require(nvml.power_limit, "nvmlDeviceGetEnforcedPowerLimit");
  library.require(nvml.clock, "nvmlDeviceGetClockInfo");
  library.require(nvml.max_clock, "nvmlDeviceGetMaxClockInfo");
  find(library, nvml.temperature, "nvmlDeviceGetTemperature");
  find(library, nvml.memory, "nvmlDeviceGetMemoryInfo_v2");
  if (!find(library, nvml.clock_reasons, "nvmlDeviceGetCurrentClocksEventReasons")) {
    find(library, nvml.clock_reasons, "nvmlDeviceGetCurrentClocksThrottleReasons");
  }
  if (find(library, nvml.has_activity, "nvmlGpmQueryDeviceSupport")) {
    library.require(nvml.new_sample, "nvmlGpmSampleAlloc");
    library.require(nvml.free_sample, "nvmlGpmSampleFree");
    library.require(nvml.take_sample, "nvmlGpmSampleGet");
    library.require(nvml.compare_samples, "nvmlGpmMetricsGet");
  }
  return nvml;
}

void Nvml::check(Result result, const std::string& action) const {
  if (result != 0) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, "NVML could not " + action + ": " + error_text(result));
  }
}

}  // namespace tracebay::nvml
