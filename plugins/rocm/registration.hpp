// How the plugin becomes a client of the SDK: AMD's runtimes register with a small library, which
// starts the SDK if it finds a client among the process's global symbols.
#pragma once

#include <tracebay/plugin.h>

#include <string>
#include <tracebay/sdk/vendor_library.hpp>

namespace tracebay::rocm::registration {

// Loads nothing.
bool seems_installed();
// For a process that exists only to ask.
sdk::VendorLibrary open_installed_sdk();

void preload_hook(const std::string& plugin_path, const tracebay_launcher& launcher);

// Joins the SDK now if the register library is loaded, and otherwise when a runtime registers.
void join(const std::string& plugin_path);
// Whether HSA had started before that, so that its first queues cannot be traced.
bool came_late();

// Neither allocates nor locks.
bool has_hip();
// Throws if HIP is loaded, and can never reach the SDK.
void require_hip_to_register();

}  // namespace tracebay::rocm::registration
