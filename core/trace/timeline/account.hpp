// The key `tracebay` of a JSON export, in both directions. docs/trace-format.md lists its members.
#pragma once

#include <string>
#include <string_view>

#include "core/trace/timeline/info.hpp"

namespace tracebay::timeline {

inline constexpr std::string_view account_key = "tracebay";

// Times that are read stay within these, so that no sum or difference of them overflows.
inline constexpr std::int64_t earliest_time = -1'000'000'000'000'000'000;
inline constexpr std::int64_t latest_time = 4'000'000'000'000'000'000;

std::string write_account(const Info& info);

// Of the lanes it knows only the extra ones of threads. Throws if the account makes no sense.
Info read_account(std::string_view text, const std::string& path);

}  // namespace tracebay::timeline
