#include "core/trace/analysis/operators/shapes.hpp"

#include "core/support/rapidjson_stack.hpp"

#include <rapidjson/document.h>

#include <algorithm>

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

rapidjson::Document take_array(std::string_view& key) {
  const std::size_t length = key.find(end_mark);
  rapidjson::Document array;
  if (array.Parse<rapidjson::kParseIterativeFlag>(key.begin(), length).HasParseError() ||
      !array.IsArray()) {
    array.SetArray();
  }
  key.remove_prefix(length + 1);
  return array;
}

std::string text_at(const rapidjson::Value& array, rapidjson::SizeType index) {
  return index < array.Size() && array[index].IsString() ? valid_utf8(array[index].GetString())
                                                         : "";
}

// A list of tensors has a list of shapes.
std::string shape_text(const rapidjson::Value& shape, int depth = 2) {
  if (!shape.IsArray() || depth == 0) {
    return shape.IsInt64() ? std::to_string(shape.GetInt64()) : "?";
  }
  std::vector<std::string> parts;
  for (const rapidjson::Value& part : shape.GetArray()) {
    parts.push_back(shape_text(part, depth - 1));
  }
  return concat("[", join(parts, ", "), "]");
}

Shape shape_of(std::string_view key) {
  if (key == other_names) {
    return {{{std::string(key)}}};
  }
  const rapidjson::Document shapes = take_array(key);
  const rapidjson::Document types = take_array(key);
  const rapidjson::Document values = take_array(key);
  std::vector<OperatorInput> inputs;
  std::vector<std::string> shown_shapes;
  std::vector<std::string> shown_types;
  for (rapidjson::SizeType index = 0; index < shapes.Size(); ++index) {
    OperatorInput& input = inputs.emplace_back();
    input.type = text_at(types, index);
    input.value = text_at(values, index);
    if (!shapes[index].IsArray()) {
      continue;
    }
    for (const rapidjson::Value& size : shapes[index].GetArray()) {
      input.sizes.push_back(size.IsUint64() ? size.GetDouble() : 0);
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
