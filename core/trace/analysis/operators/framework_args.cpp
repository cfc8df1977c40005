#include "core/trace/analysis/operators/framework_args.hpp"

#include <algorithm>
#include <array>

#include "core/trace/timeline/argument_keys.hpp"

namespace tracebay::analysis {
namespace {

// A line in these says only how a framework launches, and not what the program asked for.
constexpr auto framework_marks = std::to_array<std::string_view>({
    "-packages/torch/",
    "-packages/triton/",
    "-packages/jax/",
    "-packages/cupy/",
    "-packages/numba/",
    "-packages/pyopencl/",
    "-packages/pytools/",
    "/tracebay/_",
    "<pyopencl",
    "<pytools",
    "<frozen ",
});

std::int64_t number_at(const timeline::Event& event, std::string_view key) {
  const timeline::Arg* arg = event.find(key);
  return arg != nullptr && arg->type <= timeline::Type::unsigned_integer ? arg->value.i : -1;
}

}  // namespace

bool is_the_programs(std::string_view frame) {
  const auto has = [&](std::string_view mark) {
    return frame.find(mark) != std::string_view::npos;
  };
  const bool is_standard = has("/lib/python3") && !has("-packages/");
  return !is_standard && !frame.starts_with("torch/") && std::ranges::none_of(framework_marks, has);
}

std::string_view program_line(const timeline::Event& event) {
  const timeline::Arg* stack = event.find(timeline::stack_key);
  if (stack == nullptr || stack->type != timeline::Type::text) {
    return {};
  }
  const auto first_of = [](std::string_view frames) {
    return frames.substr(0, frames.find(timeline::frame_separator));
  };
  for (std::string_view rest = stack->text(); !rest.empty();
       rest.remove_prefix(std::min(rest.size(), first_of(rest).size() + 1))) {
    if (is_the_programs(first_of(rest))) {
      return first_of(rest);
    }
  }
  return first_of(stack->text());
}

Sequence sequence_of(const timeline::Event& op) {
  const std::int64_t number = number_at(op, timeline::sequence_key);
  return number < 0 ? Sequence{}
                    : Sequence{number, number_at(op, timeline::forward_thread_key) > 0};
}

}  // namespace tracebay::analysis
