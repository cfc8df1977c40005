// Kernels' names at a length that people can read.
#pragma once

#include <span>
#include <string>

namespace tracebay::analysis {

// In place. What differs stays, so different names never come out the same.
void shorten_kernel_names(std::span<std::string* const> names);

}  // namespace tracebay::analysis
