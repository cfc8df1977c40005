// Include this before any header of RapidJSON. The stack of its release 1.1.0 adds to a null
// pointer to see that it must grow. That is harmless, but stops Clang's sanitizer.
#pragma once

#include <rapidjson/allocators.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/internal/stack.h>
#ifdef __clang__
#pragma clang attribute pop
#endif
