// Code points as UTF-8, whatever the program's locale. Readers repair and count what is not valid.
#pragma once

#include <cstdint>
#include <string>

namespace tracebay::sdk {

inline void append_utf8(std::string& text, std::uint32_t point) {
  const unsigned more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>(more == 0 ? point : (0xff80U >> more) | (point >> (6 * more)));
  for (unsigned index = more; index-- != 0;) {
    text += static_cast<char>(0x80U | ((point >> (6 * index)) & 0x3fU));
  }
}

}  // namespace tracebay::sdk
