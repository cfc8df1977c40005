// Questions to the CUDA driver.
#pragma once

namespace tracebay::cuda::driver {

// Allocates nothing.
bool is_mapped();

// Loads nothing.
bool seems_installed();

// Whether the program has initialised the driver. Neither loads nor starts it.
bool is_running();

// The newest major version of CUDA that the driver supports. Throws if there is no driver.
int major_version();

// Initialises the driver, and throws unless it has a device.
void require_device();

}  // namespace tracebay::cuda::driver
