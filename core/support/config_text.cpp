#include "core/support/config_text.hpp"

#include <array>
#include <cerrno>
#include <cstdio>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay {
namespace {

// Other characters can stand only in strings and comments, where JSON's own escapes serve.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::string text;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    const unsigned high = static_cast<unsigned char>(bytes[big_endian ? 0 : 1]);
    const unsigned unit = high << 8U | static_cast<unsigned char>(bytes[big_endian ? 1 : 0]);
    if (unit < 0x80) {
      text += static_cast<char>(unit);
    } else {
      std::array<char, 12> escape{};
      std::snprintf(escape.data(), escape.size(), "\\u%04x", unit);
      text += escape.data();
    }
  }
  return text;
}

}  // namespace

std::string read_config_file(const std::string& path, const std::string& origin,
                             std::size_t limit) {
  std::string bytes;
  std::FILE* file = std::fopen(path.c_str(), "rbe");
  int error = file == nullptr ? errno : 0;
  if (file != nullptr) {
    std::array<char, 4096> block{};
    while (bytes.size() < limit && std::feof(file) == 0 && std::ferror(file) == 0) {
      bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file));
    }
    error = std::ferror(file) != 0 ? errno : 0;
    std::fclose(file);
  }
  if (error != 0) {
    throw invalid_argument(concat(origin, ": cannot read '", path, "': ", errno_text(error),
                                  " (inline JSON starts with '{')"));
  }
  return bytes;
}

std::string decode_config_text(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    return from_utf16(bytes.substr(2), bytes[0] == '\xfe');
  }
  return std::string(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

}  // namespace tracebay
