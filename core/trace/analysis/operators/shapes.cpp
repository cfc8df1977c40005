#include "core/trace/analysis/operators/shapes.hpp"

#include <nlohmann/json.hpp>

#include "core/support/text.hpp"
#include "core/trace/timeline/argument_keys.hpp"

namespace tracebay::analysis {
namespace {

// A key is the JSON of the shapes, the types and the values, each ended by this, and then the name.
constexpr char end_mark = '\0';

std::string_view json_at(const timeline::Event& op, std::string_view key) {
  const timeline::Arg* arg = op.find(key);
  return arg != nullptr && arg->type == timeline::Type::json ? arg->text() : "";
}

nlohmann::json take_array(std::string_view& key) {
  const std::string_view text = key.substr(0, key.find(end_mark));
  key.remove_prefix(text.size() + 1);
  nlohmann::json array = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  return array.is_array() ? std::move(array) : nlohmann::json::array();
}

std::string text_at(const nlohmann::json& array, std::size_t index) {
  return index < array.size() && array[index].is_string() ? array[index].get<std::string>() : "";
}

// A list of tensors has a list of shapes.
std::string shape_text(const nlohmann::json& shape, int depth = 2) {
  if (!shape.is_array() || depth == 0) {
    return shape.is_number_integer() ? std::to_string(shape.get<std::int64_t>()) : "?";
  }
  std::vector<std::string> parts;
  for (const nlohmann::json& part : shape) {
    parts.push_back(shape_text(part, depth - 1));
  }
  return concat("[", join(parts, ", "), "]");
}

Shape shape_of(std::string_view key) {
  if (key == other_names) {
    return {{{std::string(key)}}};
  }
  const nlohmann::json shapes = take_array(key);
  const nlohmann::json types = take_array(key);
  const nlohmann::json values = take_array(key);
  std::vector<OperatorInput> inputs;
  std::vector<std::string> shown_shapes;
  std::vector<std::string> shown_types;
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    OperatorInput& input = inputs.emplace_back();
    input.type = text_at(types, index);
    input.value = text_at(values, index);
    if (!shapes[index].is_array()) {
      continue;
    }
    for (const nlohmann::json& size : shapes[index]) {
      input.sizes.push_back(size.is_number_unsigned() ? size.get<double>() : 0);
    }
    if (!input.sizes.empty() || (!input.type.empty() && !input.type.starts_with("Scalar"))) {
      shown_shapes.push_back(shape_text(shapes[index]));
      shown_types.push_back(input.type);
    }
  }
  return {{{std::string(key)}, join(shown_shapes, ", "), join(shown_types, ", ")},
          cost_of(key, inputs)};
}

}  // namespace

std::optional<std::uint32_t> ShapeTable::number(const timeline::Event& op) {
  const std::string_view shapes = json_at(op, timeline::shapes_key);
  if (shapes.empty()) {
    return std::nullopt;
  }
  // Elsewhere values such as a learning rate would only split rows.
  const std::string_view values =
      has_cost_model(op.name.text()) ? json_at(op, timeline::values_key) : "";
  key_.clear();
  for (const std::string_view part : {shapes, json_at(op, timeline::types_key), values}) {
    key_.append(part) += end_mark;
  }
  return keys_.number(timeline::Symbol(key_.append(op.name.text())));
}

std::vector<Shape> ShapeTable::release(std::vector<std::string>& notices) {
  if (keys_.overflowed()) {
    notices.push_back(concat("there are too many different shapes: the later ones are added up as ",
                             other_names));
  }
  std::vector<Shape> shapes;
  for (std::string& key : keys_.release()) {
    shapes.push_back(shape_of(std::exchange(key, {})));
  }
  return shapes;
}

}  // namespace tracebay::analysis
