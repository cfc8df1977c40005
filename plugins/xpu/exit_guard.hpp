// Takes charge of PTI's static destructors.
#pragma once

#include <string>

#include "imports.hpp"

namespace tracebay::xpu {

// PTI's core makes a static object whose destructor waits for a thread. A forked child has the
// object without the thread, so its exit() never returns. From now on, a destructor that the
// library at `path` registers runs only in the process that registered it, and after `before`.
[[nodiscard]] Failure guard_destructors(const std::string& path, void (*before)());

}  // namespace tracebay::xpu
