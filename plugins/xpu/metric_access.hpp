// What hardware counters need of the machine, and of the way in which Level Zero was started.
#pragma once

#include <span>
#include <string>
#include <tracebay/sdk/vendor_library.hpp>

#include "level_zero.hpp"

namespace tracebay::xpu {

inline constexpr const char* metrics_variable = "ZET_ENABLE_METRICS";

// For a driver that refuses without saying why.
inline constexpr const char* metrics_advice =
    "Metrics need the sysctl dev.i915.perf_stream_paranoid or dev.xe.observation_paranoid to be 0, "
    "and no other tool to be collecting them";

// Sets the variable, which the driver reads when it starts. A driver that is told to offer metrics
// and cannot does not start at all, so this does nothing unless the machine seems ready.
void allow_metrics();

// Throws, with the cause, unless PTI may be asked about metrics. It would abort the process.
void require_metric_access(const sdk::VendorLibrary& loader, std::span<const Gpu> gpus);

}  // namespace tracebay::xpu
