// The arrays among an annotation's arguments, from their bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tracebay::timeline {

// How many of its texts are not UTF-8, or nothing if it is malformed.
std::optional<std::uint64_t> check_array(std::string_view bytes);

// The bytes must be those of an array that has passed the check.
void array_as_json(std::string_view bytes, std::string& json);

}  // namespace tracebay::timeline
