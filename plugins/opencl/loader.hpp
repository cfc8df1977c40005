// What can be learned about the OpenCL loader, and asked of it, from outside its chain of layers.
#pragma once

#include <string>

namespace tracebay::opencl {

inline constexpr const char* layers_variable = "OPENCL_LAYERS";

// Names the file in the variable that a loader reads when the program first calls it.
void request_layer(const std::string& path);

// Whether a loader has loaded its drivers but not this layer. It then never will.
bool loader_started_without_layer();

// Whether that may be so, as far as can be told without allocating.
bool driver_may_run_without_layer();

// Sets `library`, and throws if OpenCL cannot be traced here. Only `thorough` starts the drivers.
void probe_loader(bool thorough, std::string& library);

}  // namespace tracebay::opencl
