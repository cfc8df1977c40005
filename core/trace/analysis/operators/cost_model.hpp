// The least that a matrix product, a convolution or an attention must compute and move.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracebay::analysis {

struct OperatorInput {
  std::vector<double> sizes;
  std::string type;
  std::string value;  // "True", "[2, 2]", or empty.
};

struct Cost {
  double flops = 0;
  double bytes = 0;
};

bool has_cost_model(std::string_view name);

// None if an input that it needs is missing or makes no sense.
std::optional<Cost> cost_of(std::string_view name, const std::vector<OperatorInput>& inputs);

}  // namespace tracebay::analysis
