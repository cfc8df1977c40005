#include "core/trace/analysis/operators/cost_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "core/support/text.hpp"
#include "core/trace/timeline/collective.hpp"

namespace tracebay::analysis {
namespace {

using Inputs = std::span<const OperatorInput>;
using Sizes = std::span<const double>;

// An unknown type spoils the sum, and so the whole cost.
double size_of(const OperatorInput& tensor) {
  const auto size = timeline::element_size(tensor.type);
  return size ? static_cast<double>(*size) : NAN;
}

double product(Sizes sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies());
}

double bytes_of(const OperatorInput& tensor) { return product(tensor.sizes) * size_of(tensor); }

// "[2, 2]" or "[True, False]". A single entry serves for every index.
double entry_of(const OperatorInput& list, std::size_t index) {
  std::string text = list.value;
  std::erase_if(text, [](char letter) { return letter == '[' || letter == ']' || letter == ' '; });
  const std::vector<std::string> entries = split(text, ',');
  if (entries.size() != 1 && index >= entries.size()) {
    return NAN;
  }
  const std::string& entry = entries[entries.size() == 1 ? 0 : index];
  if (entry == "True" || entry == "False") {
    return entry == "True" ? 1 : 0;
  }
  const auto number = whole_number<int>(entry);
  return number ? static_cast<double>(*number) : NAN;
}

// `first` is the left factor's place. Any input before it is added.
std::optional<Cost> matrix_product(Inputs inputs, std::size_t first) {
  const OperatorInput& left = inputs[first];
  const Sizes a = left.sizes;
  const Sizes b = inputs[first + 1].sizes;
  if (a.size() < 2 || a.size() != b.size() || a.back() != b[b.size() - 2]) {
    return std::nullopt;
  }
  const double outputs = product(a.first(a.size() - 1)) * b.back();
  const Cost cost{2 * outputs * a.back(),
                  bytes_of(left) + bytes_of(inputs[first + 1]) + outputs * size_of(left)};
  return first == 0 ? cost : Cost{cost.flops + outputs, cost.bytes + bytes_of(inputs[0])};
}

// Input, weight, bias, stride, padding, dilation, transposed, output padding, groups.
std::optional<Cost> convolution(Inputs inputs, std::size_t /*unused*/) {
  const Sizes in = inputs[0].sizes;
  const Sizes filter = inputs[1].sizes;
  if (in.size() < 3 || in.size() != filter.size() || std::isnan(entry_of(inputs[6], 0))) {
    return std::nullopt;
  }
  const bool is_transposed = entry_of(inputs[6], 0) != 0;
  double outputs = in[0] * (is_transposed ? filter[1] * entry_of(inputs[8], 0) : filter[0]);
  for (std::size_t axis = 0; axis + 2 < in.size(); ++axis) {
    const double stride = entry_of(inputs[3], axis);
    const double reach =
        entry_of(inputs[5], axis) * (filter[axis + 2] - 1) + 1 - 2 * entry_of(inputs[4], axis);
    outputs *= is_transposed ? (in[axis + 2] - 1) * stride + reach + entry_of(inputs[7], axis)
                             : std::floor((in[axis + 2] - reach) / stride) + 1;
  }
  return Cost{2 * (is_transposed ? product(in) : outputs) * product(filter.subspan(1)),
              bytes_of(inputs[0]) + bytes_of(inputs[1]) + outputs * size_of(inputs[0])};
}

// The output's gradient, then as above, and last which gradients are wanted. That of the input and
// that of the weight each cost what the forward pass does.
std::optional<Cost> convolution_backward(Inputs inputs, std::size_t mask) {
  const double passes = entry_of(inputs[mask], 0) + entry_of(inputs[mask], 1);
  const std::optional<Cost> forward = convolution(inputs.subspan(1), 0);
  return forward ? std::optional(Cost{passes * forward->flops, passes * forward->bytes})
                 : std::nullopt;
}

// Query, key and value come first. The backward pass makes the scores again, and four gradients.
template <bool IsBackward>
std::optional<Cost> attention(Inputs inputs, std::size_t causal) {
  const Inputs own = inputs.subspan(IsBackward ? 1 : 0, 3);
  if (std::ranges::any_of(own, [](const OperatorInput& each) { return each.sizes.size() != 4; })) {
    return std::nullopt;
  }
  const double queries = product(Sizes(own[0].sizes).first(3));
  const double key_width = own[0].sizes[3];
  const double value_width = own[2].sizes[3];
  const double width = IsBackward ? 3 * key_width + 2 * value_width : key_width + value_width;
  const double bytes = bytes_of(own[0]) + bytes_of(own[1]) + bytes_of(own[2]) +
                       queries * value_width * size_of(own[0]);
  return Cost{2 * queries * own[1].sizes[2] * width / (1 + entry_of(inputs[causal], 0)),
              bytes * (IsBackward ? 2 : 1)};
}

struct Model {
  std::string_view name;
  std::optional<Cost> (*cost)(Inputs, std::size_t);
  std::size_t place;  // The cost's second argument.
  std::size_t least_inputs;
};

constexpr auto models = std::to_array<Model>({
    {"aten::mm", matrix_product, 0, 2},
    {"aten::bmm", matrix_product, 0, 2},
    {"aten::_scaled_mm", matrix_product, 0, 2},
    {"aten::_int_mm", matrix_product, 0, 2},
    {"aten::addmm", matrix_product, 1, 3},
    {"aten::_addmm_activation", matrix_product, 1, 3},
    {"aten::baddbmm", matrix_product, 1, 3},
    {"aten::convolution", convolution, 0, 9},
    {"aten::convolution_backward", convolution_backward, 10, 11},
    {"aten::_scaled_dot_product_flash_attention", attention<false>, 4, 5},
    {"aten::_scaled_dot_product_efficient_attention", attention<false>, 6, 7},
    {"aten::_scaled_dot_product_cudnn_attention", attention<false>, 6, 7},
    {"aten::_scaled_dot_product_fused_attention_overrideable", attention<false>, 5, 6},
    {"aten::_scaled_dot_product_flash_attention_backward", attention<true>, 11, 12},
    {"aten::_scaled_dot_product_efficient_attention_backward", attention<true>, 11, 12},
    {"aten::_scaled_dot_product_cudnn_attention_backward", attention<true>, 14, 15},
    {"aten::_scaled_dot_product_fused_attention_overrideable_backward", attention<true>, 13, 14},
});

}  // namespace

bool has_cost_model(std::string_view name) {
  return std::ranges::find(models, name, &Model::name) != models.end();
}

std::optional<Cost> cost_of(std::string_view name, const std::vector<OperatorInput>& inputs) {
  const auto* model = std::ranges::find(models, name, &Model::name);
  if (model == models.end() || inputs.size() < model->least_inputs) {
    return std::nullopt;
  }
  const std::optional<Cost> cost = model->cost(inputs, model->place);
  const auto is_sound = [](double amount) { return amount > 0 && amount < 1e30; };
  return cost && is_sound(cost->flops) && is_sound(cost->bytes) ? cost : std::nullopt;
}

}  // namespace tracebay::analysis
