// One HTML page that needs no other file.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace tracebay::analysis {

inline constexpr std::size_t max_report_size = 1'900'000;

// `data` gives the JSON for the script. It is asked again for less, until the page is small enough.
std::string page_of(std::string_view script, const std::function<std::string(int halvings)>& data);

}  // namespace tracebay::analysis
