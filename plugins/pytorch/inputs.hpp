// The shapes and types of a record's inputs, in the form of Kineto's arguments.
#pragma once

#include <tracebay/types.h>

#include <array>
#include <span>

#include "library.hpp"

namespace tracebay::pytorch {

// It points into the inputs, and into itself.
class Inputs {
public:
  Inputs(const Library& torch, std::span<const Value> inputs);
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;

  [[nodiscard]] bool has_tensors() const { return has_tensors_; }
  [[nodiscard]] tracebay_arg dims() const;
  [[nodiscard]] tracebay_arg types() const;

private:
  static constexpr std::size_t max_inputs = 256;
  static constexpr std::size_t max_listed = 30;  // Of one list of tensors, as in Kineto.
  static constexpr std::size_t max_shapes = max_inputs + (8 * max_listed);

  const tracebay_array* add_shape(std::span<const std::int64_t> sizes);
  const tracebay_array* add_list(const Library& torch, std::span<const Value> tensors);

  // Left unset beyond what is used.
  std::array<tracebay_array, max_shapes> shapes_;
  std::array<tracebay_value, max_shapes> shape_values_;  // The inputs' first, then the lists'.
  std::array<tracebay_value, max_inputs> type_values_;
  tracebay_array dims_;
  tracebay_array types_;
  std::size_t shape_count_ = 0;
  std::size_t listed_end_ = max_inputs;
  bool has_tensors_ = false;
};

}  // namespace tracebay::pytorch
