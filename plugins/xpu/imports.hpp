// Changes what one loaded library calls, and nothing else in the process.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tracebay::xpu {

// Why something could not be done, if it could not.
using Failure = std::optional<std::string>;

// Each page keeps its permissions.
[[nodiscard]] Failure redirect_import(const std::string& path, std::string_view name,
                                      void* replacement);

}  // namespace tracebay::xpu
