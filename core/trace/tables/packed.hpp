// Packs a struct tightly, for temporary files. The struct lists its members in
// `static void transfer(auto& self, auto& io)`, which calls `io(members...)`.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <type_traits>

#include "core/trace/timeline/symbols.hpp"

namespace tracebay::tables {
namespace packed_detail {

template <typename Value>
concept Whole = std::is_integral_v<Value> || std::is_enum_v<Value>;

// Enough for an optional number, or for what precedes a text.
inline constexpr std::size_t member_room = 24;

struct Measurer {
  std::size_t size = 0;

  void operator()(const auto&... members) { ((size += member_room + text_size(members)), ...); }

  static std::size_t text_size(const auto& /*number*/) { return 0; }
  static std::size_t text_size(std::string_view text) { return text.size(); }
  static std::size_t text_size(timeline::Symbol symbol) { return symbol.text().size(); }
};

struct Writer {
  char* out;

  void operator()(const auto&... members) { (put(members), ...); }

  // The sign goes to the lowest bit, so that -1 is as short as 1.
  void put(Whole auto value) {
    const auto number = static_cast<std::int64_t>(value);
    auto bits =
        static_cast<std::uint64_t>(number) << 1U ^ static_cast<std::uint64_t>(number >> 63U);
    for (; bits >= 0x80; bits >>= 7U) {
      *out++ = static_cast<char>(bits | 0x80U);
    }
    *out++ = static_cast<char>(bits);
  }
  void put(double value) { put(std::bit_cast<std::int64_t>(value)); }
  void put(const std::optional<std::int64_t>& value) {
    put(value.has_value());
    if (value) {
      put(*value);
    }
  }
  void put(std::string_view text) {
    put(text.size());
    out = std::ranges::copy(text, out).out;
  }
  // An interned text lives as long as its timeline, so its address stands for it. A negative size
  // says so.
  void put(timeline::Symbol symbol) {
    const auto size = static_cast<std::int64_t>(symbol.text().size());
    if (symbol.id() == 0) {
      put(symbol.text());
    } else {
      const char* const address = symbol.text().begin();
      put(~size);
      std::memcpy(out, &address, sizeof address);
      out += sizeof address;
    }
  }
};

struct Reader {
  const char* in;

  void operator()(auto&... members) { (get(members), ...); }

  template <Whole Value>
  Value take() {
    std::uint64_t bits = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(*in++);
      bits |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) {
        return static_cast<Value>(bits >> 1U ^ -(bits & 1U));
      }
    }
  }
  template <Whole Value>
  void get(Value& value) {
    value = take<Value>();
  }
  void get(double& value) { value = std::bit_cast<double>(take<std::int64_t>()); }
  void get(std::optional<std::int64_t>& value) {
    value = take<bool>() ? std::optional(take<std::int64_t>()) : std::nullopt;
  }
  void get(std::string_view& text) {
    const auto size = take<std::size_t>();
    text = {in, size};
    in += size;
  }
  void get(timeline::Symbol& symbol) {
    const auto size = take<std::int64_t>();
    const char* address = in;
    if (size < 0) {
      std::memcpy(&address, in, sizeof address);
    }
    in += size < 0 ? sizeof address : static_cast<std::size_t>(size);
    symbol = timeline::Symbol(
        std::string_view(address, static_cast<std::size_t>(size < 0 ? ~size : size)));
  }
};

}  // namespace packed_detail

template <typename Struct>
std::size_t packed_room(const Struct& value) {
  packed_detail::Measurer measurer;
  Struct::transfer(value, measurer);
  return measurer.size;
}

// Gives the end of what it wrote.
template <typename Struct>
char* pack(const Struct& value, char* out) {
  packed_detail::Writer writer{out};
  Struct::transfer(value, writer);
  return writer.out;
}

// Its texts may point into the bytes, and its symbols have no ids.
template <typename Struct>
void unpack(const char* bytes, Struct& value) {
  packed_detail::Reader reader{bytes};
  Struct::transfer(value, reader);
}

}  // namespace tracebay::tables
