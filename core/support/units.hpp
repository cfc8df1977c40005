// Times and sizes as people write them. Each throws an invalid argument that starts with `place`.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace tracebay {

// "250us", "500ms", "60s", "1.5m", "2h", "7d", or a number of seconds. More than 0, unless
// `may_be_zero`.
std::chrono::nanoseconds parse_time(std::string_view text, const std::string& place,
                                    bool may_be_zero = false);

// "512K", "256M", "1.5G", also with "B" or "iB", all in powers of 1024; or a number of bytes.
std::uint64_t parse_size(std::string_view text, const std::string& place);

}  // namespace tracebay
