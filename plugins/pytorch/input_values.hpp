// The whole numbers and flags among an operator's inputs, in the form of Kineto's argument.
#pragma once

#include <tracebay/types.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "library.hpp"

namespace tracebay::pytorch {

// Shapes alone do not tell how much work these do: a stride or a causal mask changes it.
inline bool needs_input_values(std::string_view name) {
  return name.starts_with("aten::convolution") || name.starts_with("aten::_scaled_dot_product_");
}

class InputValues {
public:
  InputValues(const Library& torch, std::span<const Value> inputs);
  InputValues(const InputValues&) = delete;
  InputValues& operator=(const InputValues&) = delete;

  [[nodiscard]] tracebay_arg arg() const {
    return {"Concrete Inputs", TRACEBAY_TYPE_ARRAY, 0, {.array = &array_}};
  }

private:
  std::vector<std::string> texts_;
  std::vector<tracebay_value> values_;
  tracebay_array array_{};
};

}  // namespace tracebay::pytorch
