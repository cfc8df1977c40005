// The arguments that figures depend on.
#pragma once

#include <string_view>

namespace tracebay::timeline {

// Frames, the innermost first, each as "file(line): function".
inline constexpr std::string_view stack_key = "Call stack";
inline constexpr char frame_separator = ';';
// A backward operator shares its number with the forward one, and names that one's thread.
inline constexpr std::string_view sequence_key = "Sequence number";
inline constexpr std::string_view forward_thread_key = "Fwd thread id";
// Arrays with an entry for each input of an operator. A value is given as text.
inline constexpr std::string_view shapes_key = "Input Dims";
inline constexpr std::string_view types_key = "Input type";
inline constexpr std::string_view values_key = "Concrete Inputs";
// On replayed work: what was open when its node was captured, the outermost first.
inline constexpr std::string_view graph_operators_key = "graph operators";
inline constexpr std::string_view graph_ranges_key = "graph ranges";
inline constexpr std::string_view path_separator = " > ";

// An instant of torch.profiler's for each allocation and release, with the allocator's totals.
inline constexpr std::string_view allocation_name = "[memory]";

// On a part of a range that is also recorded as a whole. It adds only its device work.
inline constexpr std::string_view stretch_key = "stretch";

}  // namespace tracebay::timeline
