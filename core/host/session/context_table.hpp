// The extension through which plugins tell what the program is doing.
#pragma once

#include <tracebay/plugin.h>

namespace tracebay::session {

extern const tracebay_context_extension context_table;

}  // namespace tracebay::session
