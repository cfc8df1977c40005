// Kernels' names at a length that people can read.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracebay::analysis {

// One for each name. What differs stays, so different names never come out the same.
std::vector<std::string> short_kernel_names(std::span<const std::string_view> names);

}  // namespace tracebay::analysis
