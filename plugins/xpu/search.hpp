// Looks for Intel's libraries on disk, without loading any.
#pragma once

#include <optional>
#include <string>

namespace tracebay::xpu {

std::string folder_of(const std::string& path);
bool exists(const std::string& path);

// The path of a file that is installed with the plugin.
std::string own_file(const char* name);

// PTI's front library: the copy in the process, the configured one, or the first one installed.
// A second copy would trace the driver twice, so the one in the process wins.
std::optional<std::string> find_pti(const std::string& configured);

// The same, but throws "unavailable" if there is none.
std::string require_pti(const std::string& configured);

bool has_gpu_driver();
bool has_npu_driver();

}  // namespace tracebay::xpu
