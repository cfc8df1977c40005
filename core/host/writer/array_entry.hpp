// Measures and encodes the arrays among an annotation's arguments.
#pragma once

#include <tracebay/types.h>

#include <cstddef>

namespace tracebay::capture {

// 0 if it is malformed or too deep. Measuring stops once the size exceeds max_text_size.
std::size_t array_size(const tracebay_array* array, int depth = 1);

std::byte* put_array(std::byte* at, const tracebay_array& array);

}  // namespace tracebay::capture
