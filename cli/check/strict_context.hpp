// The host's context extension, held to the letter of plugin.h.
#pragma once

#include <tracebay/plugin.h>

namespace tracebay::check {

extern const tracebay_context_extension strict_context;

}  // namespace tracebay::check
