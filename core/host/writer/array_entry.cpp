#include "core/host/writer/array_entry.hpp"

#include <span>

#include "core/host/writer/chunk.hpp"

namespace tracebay::capture {

std::size_t array_size(const tracebay_array* array, int depth) {
  if (array == nullptr || depth > max_array_depth ||
      (array->values == nullptr && array->count != 0)) {
    return 0;
  }
  std::size_t size = sizeof(ArrayHeader);
  if (array->type <= TRACEBAY_TYPE_BOOL) {
    return size + (array->count * sizeof(tracebay_value));
  }
  if (array->type != TRACEBAY_TYPE_STRING && array->type != TRACEBAY_TYPE_ARRAY) {
    return 0;
  }
  for (std::uint32_t index = 0; index < array->count && size <= max_text_size; ++index) {
    const tracebay_value& value = array->values[index];
    const std::size_t part = array->type == TRACEBAY_TYPE_ARRAY ? array_size(value.array, depth + 1)
                             : value.text != nullptr ? 8 + padded(std::strlen(value.text))
                                                     : 0;
    if (part == 0) {
      return 0;
    }
    size += part;
  }
  return size;
}

std::byte* put_array(std::byte* at, const tracebay_array& array) {
  at = put(at, ArrayHeader{array.type, array.count});
  for (const tracebay_value& value : std::span(array.values, array.count)) {
    if (array.type == TRACEBAY_TYPE_ARRAY) {
      at = put_array(at, *value.array);
    } else if (array.type == TRACEBAY_TYPE_STRING) {
      const std::string_view text = value.text;
      at = put_padded(put(at, std::uint64_t{text.size()}), text);
    } else {
      at = put(at, value.u);
    }
  }
  return at;
}

}  // namespace tracebay::capture
