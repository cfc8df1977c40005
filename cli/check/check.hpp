// Holds a plugin to the ABI.
#pragma once

#include <string>

#include "cli/check/report.hpp"
#include "core/host/session/config.hpp"

namespace tracebay::check {

struct Request {
  std::string plugin;    // An absolute path.
  std::string workload;  // The absolute path of a library that uses the device, or empty.
  session::Config config;
  double timeout;  // Seconds for one call.
};

// The plugin is loaded only in child processes.
Report check_plugin(const Request& request);

}  // namespace tracebay::check
