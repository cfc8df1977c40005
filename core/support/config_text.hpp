// A configuration's bytes, from whichever editor saved them.
#pragma once

#include <string>
#include <string_view>

namespace tracebay {

// At most `limit` bytes of a file, which may be a pipe.
std::string read_config_file(const std::string& path, const std::string& origin, std::size_t limit);

// UTF-8 without a byte order mark, from UTF-8 or from the UTF-16 that Windows tools write.
std::string decode_config_text(std::string_view bytes);

}  // namespace tracebay
