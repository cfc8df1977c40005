// Protobuf's fields, for the inner loops. Each function writes at `out`, where the caller has made
// room, and returns the new end.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace tracebay::exporting::perfetto {

enum class WireType : std::uint8_t { varint = 0, fixed64 = 1, length_delimited = 2 };

// For a field without its text.
inline constexpr std::size_t field_room = 12;

inline char* put_varint(char* out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) {
    *out++ = static_cast<char>(value | 0x80U);
  }
  *out++ = static_cast<char>(value);
  return out;
}

template <typename Field>
char* put_tag(char* out, Field field, WireType type) {
  return put_varint(out,
                    static_cast<std::uint32_t>(field) << 3U | static_cast<std::uint32_t>(type));
}

template <typename Field>
char* put_number(char* out, Field field, std::uint64_t value) {
  return put_varint(put_tag(out, field, WireType::varint), value);
}

template <typename Field, typename Value>
char* put_fixed64(char* out, Field field, Value value) {
  static_assert(sizeof value == 8 && std::endian::native == std::endian::little);
  out = put_tag(out, field, WireType::fixed64);
  std::memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

template <typename Field>
char* put_text(char* out, Field field, std::string_view text) {
  out = put_varint(put_tag(out, field, WireType::length_delimited), text.size());
  return std::ranges::copy(text, out).out;
}

// `fill` writes the message's fields in the same way. Most messages need one byte for their length.
template <typename Field, typename Fill>
char* put_message(char* out, Field field, Fill fill) {
  char* const length = put_tag(out, field, WireType::length_delimited);
  const auto size = static_cast<std::size_t>(fill(length + 1) - length - 1);
  if (size >= 0x80) [[unlikely]] {
    std::memmove(length + (std::bit_width(size) + 6) / 7, length + 1, size);
  }
  return put_varint(length, size) + size;
}

// The same fields in a string that grows, for packets that are rare.
template <typename Field>
struct Message {
  std::string bytes;

  // A negative number takes ten bytes, as protobuf has it.
  template <typename Number>
  Message& number(Field field, Number value) {
    return add(
        0, [&](char* out) { return put_number(out, field, static_cast<std::uint64_t>(value)); });
  }
  Message& text(Field field, std::string_view value) {
    return add(value.size(), [&](char* out) { return put_text(out, field, value); });
  }
  template <typename Inner>
  Message& message(Field field, const Message<Inner>& inner) {
    return text(field, inner.bytes);
  }

private:
  Message& add(std::size_t text_size, auto put) {
    const std::size_t size = bytes.size();
    bytes.resize(size + field_room + text_size);
    bytes.resize(static_cast<std::size_t>(put(&bytes[size]) - bytes.data()));
    return *this;
  }
};

}  // namespace tracebay::exporting::perfetto
