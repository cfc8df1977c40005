// Learns of Python's imports through an audit hook, which needs no file and no variable.
#pragma once

#include <tracebay/sdk/python.hpp>

namespace tracebay::pytorch {

// Python calls it with the GIL, before each import from now on. Only the first call counts.
void watch_imports(const sdk::Python& python, void (*on_import)());

}  // namespace tracebay::pytorch
