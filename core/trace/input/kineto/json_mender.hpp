// Turns the broken JSON that Kineto is known to write into what it meant.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tracebay::import {

struct MendedJson {
  std::string text;
  std::size_t original_size;
};

// Mends the array, object or string that `text` starts with: bare inf and nan become null, and
// stray quotes, backslashes and control characters in strings are escaped. Gives nothing if the
// value does not end within `text`.
std::optional<MendedJson> mend_json(std::string_view text);

}  // namespace tracebay::import
