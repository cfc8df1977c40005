// A caller's name and arguments, checked and measured.
#pragma once

#include <array>

#include "core/host/session/arg_check.hpp"
#include "core/host/writer/annotation_entry.hpp"

namespace tracebay::session {

struct Described {
  [[gnu::always_inline]] Described(std::uint8_t kind, std::uint8_t shape, const char* name,
                                   const tracebay_arg* args, std::size_t arg_count,
                                   std::uint16_t source = 0)
      : annotation{.kind = kind, .shape = shape, .source = source} {
    if (name == nullptr || (args == nullptr && arg_count != 0) || arg_count > measured.size())
        [[unlikely]] {
      fault = arg_count > measured.size() ? "there are more than 64 arguments"
                                          : "the name or the arguments are null";
      return;
    }
    annotation.name = name;
    annotation.args = {measured.data(), arg_count};
    size = capture::annotation_size(annotation.name);
    for (std::size_t index = 0; index < arg_count; ++index) {
      const bool is_array = args[index].type == TRACEBAY_TYPE_ARRAY && args[index].key != nullptr;
      fault = is_array ? nullptr : arg_fault(args[index]);
      if (fault != nullptr) [[unlikely]] {
        return;
      }
      measured[index] = capture::MeasuredArg::of(args[index]);
      if (is_array && measured[index].text_length == 0) [[unlikely]] {
        fault = "an array holds a null or an unknown type, or nests more than four deep";
        return;
      }
      size += measured[index].encoded_size();
    }
    fault = size > capture::max_text_size ? "the name and the arguments exceed 1 MiB" : nullptr;
  }

  [[nodiscard]] std::size_t size_of_args() const {
    return size - capture::annotation_size(annotation.name);
  }

  const char* fault = nullptr;
  capture::Annotation annotation;
  std::size_t size = 0;
  std::array<capture::MeasuredArg, 64> measured;
};

}  // namespace tracebay::session
