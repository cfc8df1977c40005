// What the arguments that frameworks add say about an event.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/trace/timeline/event.hpp"

namespace tracebay::analysis {

// Whether "file(line): function" lies outside the standard library and the packages that launch.
bool is_the_programs(std::string_view frame);

// The innermost such frame of its stack, or else the innermost of all. Empty without a stack.
std::string_view program_line(const timeline::Event& event);

// Ties a backward operator to the forward one.
struct Sequence {
  std::int64_t number = -1;  // None.
  bool is_backward = false;
};

Sequence sequence_of(const timeline::Event& op);

}  // namespace tracebay::analysis
