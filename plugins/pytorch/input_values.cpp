#include "input_values.hpp"

#include <cstdint>

namespace tracebay::pytorch {
namespace {

// A flag's tag moves between releases. But with a later tag, only a flag holds 0 or 1 here: the
// others hold addresses.
std::string scalar_text(const Value& value) {
  const auto bits = reinterpret_cast<std::intptr_t>(value.payload);
  if (value.tag == Value::integer) {
    return std::to_string(bits);
  }
  if (value.tag > Value::last_number && (bits == 0 || bits == 1)) {
    return bits != 0 ? "True" : "False";
  }
  return {};
}

std::string text_of(const Library& torch, const Value& input) {
  if (input.tag <= Value::last_number ||
      !(torch.is_int_list(&input) || torch.is_bool_list(&input))) {
    return scalar_text(input);
  }
  std::string text = "[";
  for (const Value& element : Library::elements(input)) {
    text.append(text.size() > 1 ? ", " : "").append(scalar_text(element));
  }
  return text + "]";
}

}  // namespace

InputValues::InputValues(const Library& torch, std::span<const Value> inputs) {
  texts_.reserve(inputs.size());
  for (const Value& input : inputs) {
    values_.push_back({.text = texts_.emplace_back(text_of(torch, input)).c_str()});
  }
  array_ = {TRACEBAY_TYPE_STRING, static_cast<std::uint32_t>(values_.size()), values_.data()};
}

}  // namespace tracebay::pytorch
