#include "core/trace/input/capture/arrays.hpp"

#include <array>
#include <cmath>

#include "core/format/entries.hpp"
#include "core/support/text.hpp"
#include "core/trace/timeline/json_text.hpp"

namespace tracebay::timeline {
namespace {

using capture::AnnotationParts;
using capture::ArrayHeader;

bool check_from(AnnotationParts& parts, int depth, std::uint64_t& repairs) {
  const auto [type, count] = parts.take<ArrayHeader>();
  if (type <= TRACEBAY_TYPE_BOOL) {
    parts.text(count * sizeof(tracebay_value));
    return parts.intact();
  }
  for (std::uint32_t index = 0; index < count && parts.intact(); ++index) {
    if (type == TRACEBAY_TYPE_STRING) {
      repairs += is_utf8(parts.text(parts.take<std::uint64_t>())) ? 0 : 1;
    } else if (type != TRACEBAY_TYPE_ARRAY || depth == capture::max_array_depth ||
               !check_from(parts, depth + 1, repairs)) {
      return false;
    }
  }
  return parts.intact();
}

void append_from(AnnotationParts& parts, std::string& json) {
  const auto [type, count] = parts.take<ArrayHeader>();
  json += '[';
  for (std::uint32_t index = 0; index < count; ++index) {
    json.append(index != 0 ? 1 : 0, ',');
    if (type == TRACEBAY_TYPE_ARRAY) {
      append_from(parts, json);
    } else if (type == TRACEBAY_TYPE_STRING) {
      json += json_string(parts.text(parts.take<std::uint64_t>()));
    } else if (const Arg number{.type = static_cast<Type>(type),
                                .value = parts.take<tracebay_value>()};
               number.type == Type::real && !std::isfinite(number.value.d)) {
      json += "null";
    } else {
      std::array<char, number_room> text;
      json.append(text.data(), put_value(text.data(), number, 0));
    }
  }
  json += ']';
}

}  // namespace

std::optional<std::uint64_t> check_array(std::string_view bytes) {
  AnnotationParts parts(bytes);
  std::uint64_t repairs = 0;
  return bytes.size() % 8 == 0 && check_from(parts, 1, repairs) ? std::optional(repairs)
                                                                : std::nullopt;
}

void array_as_json(std::string_view bytes, std::string& json) {
  AnnotationParts parts(bytes);
  json.clear();
  append_from(parts, json);
}

}  // namespace tracebay::timeline
