#include "inputs.hpp"

#include <algorithm>

namespace tracebay::pytorch {
namespace {

// By c10::ScalarType, as torch.profiler spells them.
constexpr auto type_names = std::to_array<const char*>({
    "unsigned char",
    "signed char",
    "short int",
    "int",
    "long int",
    "c10::Half",
    "float",
    "double",
    "c10::complex<c10::Half>",
    "c10::complex<float>",
    "c10::complex<double>",
    "bool",
    "c10::qint8",
    "c10::quint8",
    "c10::qint32",
    "c10::BFloat16",
    "c10::quint4x2",
    "c10::quint2x4",
    "c10::bits1x8",
    "c10::bits2x4",
    "c10::bits4x2",
    "c10::bits8",
    "c10::bits16",
    "c10::Float8_e5m2",
    "c10::Float8_e4m3fn",
    "c10::Float8_e5m2fnuz",
    "c10::Float8_e4m3fnuz",
    "short unsigned int",
    "unsigned int",
    "long unsigned int",
});

constexpr tracebay_array no_shape{TRACEBAY_TYPE_INT, 0, nullptr};

const char* type_name(const Library& torch, const Value& tensor) {
  std::int32_t type = -1;
  torch.scalar_type(&tensor, &type);
  return type >= 0 && type < std::ssize(type_names) ? type_names[type] : "Tensor";
}

}  // namespace

Inputs::Inputs(const Library& torch, std::span<const Value> inputs) {
  const auto count = static_cast<std::uint32_t>(std::min(inputs.size(), max_inputs));
  dims_ = {TRACEBAY_TYPE_ARRAY, count, shape_values_.data()};
  types_ = {TRACEBAY_TYPE_STRING, count, type_values_.data()};
  for (std::size_t index = 0; index < count; ++index) {
    const Value& input = inputs[index];
    const tracebay_array* shape = &no_shape;
    const char* type = "";
    if (input.tag == Value::tensor && torch.is_defined(input)) {
      shape = add_shape(torch.sizes(input));
      type = type_name(torch, input);
    } else if (input.tag >= Value::first_number && input.tag <= Value::last_number) {
      type = "Scalar";
    } else if (input.tag > Value::last_number && torch.is_int_list(&input)) {
      type = "ScalarList";
    } else if (input.tag > Value::last_number && torch.is_tensor_list(&input)) {
      shape = add_list(torch, Library::elements(input));
      type = "TensorList";
    }
    shape_values_[index].array = shape;
    type_values_[index].text = type;
  }
}

const tracebay_array* Inputs::add_shape(std::span<const std::int64_t> sizes) {
  has_tensors_ = true;
  return &(shapes_[shape_count_++] = {TRACEBAY_TYPE_INT, static_cast<std::uint32_t>(sizes.size()),
                                      reinterpret_cast<const tracebay_value*>(sizes.data())});
}

const tracebay_array* Inputs::add_list(const Library& torch, std::span<const Value> tensors) {
  if (tensors.size() > std::min(max_listed, max_shapes - listed_end_)) {
    return &no_shape;
  }
  const tracebay_value* first = shape_values_.data() + listed_end_;
  for (const Value& tensor : tensors) {
    shape_values_[listed_end_++].array =
        tensor.tag == Value::tensor ? add_shape(torch.sizes(tensor)) : &no_shape;
  }
  return &(shapes_[shape_count_++] = {TRACEBAY_TYPE_ARRAY,
                                      static_cast<std::uint32_t>(tensors.size()), first});
}

tracebay_arg Inputs::dims() const {
  return {"Input Dims", TRACEBAY_TYPE_ARRAY, 0, {.array = &dims_}};
}

tracebay_arg Inputs::types() const {
  return {"Input type", TRACEBAY_TYPE_ARRAY, 0, {.array = &types_}};
}

}  // namespace tracebay::pytorch
