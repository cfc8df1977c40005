// The "xpu" section of the configuration.
#pragma once

#include <tracebay/plugin.h>

#include <array>
#include <string>
#include <vector>

#include "records.hpp"

namespace tracebay::xpu {

struct Settings {
  std::string library;               // PTI's front library; empty to search for it.
  std::vector<Uuid> device_order;    // These devices get the first indices.
  std::vector<std::string> metrics;  // To count for each kernel.
  bool telemetry = false;
};

inline constexpr std::array<tracebay_setting_help, 4> help_for_settings{{
    {"library", nullptr,
     "The absolute path of PTI's front library. Without it, PTI is looked for."},
    {"device_order", nullptr,
     "Device UUIDs, with commas between them, that get the indices 0, 1 and so on."},
    {"metrics", nullptr,
     "Hardware counters for each kernel, such as [\"GpuTime\", \"XVE_ACTIVE\"]: up to 32 of one "
     "group. They need PTI 0.15, and permission."},
    {"telemetry", "true at detail full",
     "Whether to record each GPU's frequency, power, temperature and memory."},
}};

// Throws for a key or a value that makes no sense.
Settings read_settings(const tracebay_plugin_options& options);

// In the form 8-4-4-4-12.
std::string to_string(const Uuid& uuid);

}  // namespace tracebay::xpu
