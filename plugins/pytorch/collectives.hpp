// What PyTorch knows of a collective: its name, its size and its group, under Kineto's keys.
#pragma once

#include <tracebay/types.h>

#include <string_view>
#include <vector>

#include "library.hpp"

namespace tracebay::pytorch {

inline constexpr std::string_view collective_operator = "record_param_comms";

// They point into `texts`, which lose their quotes.
std::vector<tracebay_arg> collective_args(Library::Texts& texts);

}  // namespace tracebay::pytorch
