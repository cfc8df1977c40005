#include "metric_access.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "imports.hpp"
#include "level_zero_calls.hpp"

namespace tracebay::xpu {
namespace {

bool may_monitor_the_system() {
  constexpr unsigned perfmon = 38;  // Newer than some systems' headers.
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  const auto has = [&](unsigned right) {
    return (sets[right / 32].effective >> (right % 32) & 1U) != 0;
  };
  return syscall(SYS_capget, &header, sets.data()) == 0 && (has(perfmon) || has(CAP_SYS_ADMIN));
}

// False also if that kernel driver is not loaded.
bool is_switched_on(std::string sysctl) {
  std::ranges::replace(sysctl, '.', '/');
  const int file = open(("/proc/sys/" + sysctl).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return false;
  }
  char value = '0';
  const bool on = ::read(file, &value, 1) == 1 && value != '0';
  close(file);
  return on;
}

Failure find_obstacle() {
  for (const std::string sysctl :
       {"dev.i915.perf_stream_paranoid", "dev.xe.observation_paranoid"}) {
    if (is_switched_on(sysctl) && !may_monitor_the_system()) {
      return "this user lacks permission; run `sudo sysctl " + sysctl + "=0`";
    }
  }
  // The driver opens these by the same names.
  const auto loads = [](const char* name) { return dlopen(name, RTLD_LAZY) != nullptr; };
  if (!loads("libigdmd.so.1") && !loads("libmd.so.1")) {
    return "libigdmd.so.1 cannot be loaded; install Intel's Metrics Discovery";
  }
  if (!loads("libigdml.so.1")) {
    return "libigdml.so.1 cannot be loaded; install Intel's Metrics Library";
  }
  return std::nullopt;
}

}  // namespace

void allow_metrics() {
  if (sdk::environment(metrics_variable).empty() && !find_obstacle()) {
    setenv(metrics_variable, "1", 1);
  }
}

void require_metric_access(const sdk::VendorLibrary& loader, std::span<const Gpu> gpus) {
  const std::string variable = metrics_variable;
  const std::string value = sdk::environment(metrics_variable);
  if (value.empty()) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE,
                     find_obstacle().value_or("Level Zero was started before the session; set " +
                                              variable + "=1, or use `tracebay record`"));
  }
  if (value != "1") {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, variable + " is set, and not to 1");
  }
  for (const Gpu& gpu : gpus) {
    std::uint32_t count = 0;
    if (const auto result = call(loader, "zetMetricGroupGet", gpu.device, &count, nullptr)) {
      throw sdk::Error(TRACEBAY_UNAVAILABLE, "the driver does not list those of " + gpu.name +
                                                 ": " + explain_ze(result) + ". " + metrics_advice);
    }
  }
}

}  // namespace tracebay::xpu
