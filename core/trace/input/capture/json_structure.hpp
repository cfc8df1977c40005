// The outline of a JSON text, without parsing it.
#pragma once

#include <cstddef>
#include <string_view>

namespace tracebay::capture {

// Calls visit(position, depth after it) for each bracket, brace and comma outside strings.
template <typename Visit>
void visit_json_structure(std::string_view json, Visit visit) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char character = json[at];
    const int change =
        (character == '[' || character == '{') - (character == ']' || character == '}');
    if (character == '\\') {
      ++at;
    } else if (character == '"') {
      in_string = !in_string;
    } else if (!in_string && (change != 0 || character == ',')) {
      visit(at, depth += change);
    }
  }
}

}  // namespace tracebay::capture
