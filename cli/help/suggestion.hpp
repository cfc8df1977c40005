// What a mistyped word may have meant.
#pragma once

#include <string>
#include <vector>

namespace tracebay::cli {

// "did you mean 'summary'?", or nothing if no known word is close.
std::string suggestion(const std::string& typed, const std::vector<std::string>& known);

}  // namespace tracebay::cli
