#include "core/support/units.hpp"

#include <array>
#include <cmath>
#include <span>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay {
namespace {

using Unit = std::pair<std::string_view, double>;

// Negative if it makes no sense, or is too large for sums of such to fit 63 bits.
double amount_of(std::string_view text, std::span<const Unit> units) {
  constexpr double most = 1e18;
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  for (const auto& [name, factor] : units) {
    if (error == std::errc() && trimmed({rest, text.end()}) == name && number * factor <= most) {
      return std::round(number * factor);
    }
  }
  return -1;
}

}  // namespace

std::chrono::nanoseconds parse_time(std::string_view text, const std::string& place,
                                    bool may_be_zero) {
  constexpr auto units = std::to_array<Unit>({{"", 1e9},
                                              {"ns", 1},
                                              {"us", 1e3},
                                              {"ms", 1e6},
                                              {"s", 1e9},
                                              {"m", 6e10},
                                              {"min", 6e10},
                                              {"h", 36e11},
                                              {"d", 864e11}});
  const double time = amount_of(trimmed_lower(text), units);
  if (time < (may_be_zero ? 0 : 1)) {
    throw invalid_argument(
        concat(place, ": expected a time, such as 500ms, 60s or 5m, not '", text, "'"));
  }
  return std::chrono::nanoseconds(static_cast<std::int64_t>(time));
}

std::uint64_t parse_size(std::string_view text, const std::string& place) {
  constexpr auto units =
      std::to_array<Unit>({{"", 1}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}});
  std::string bare = trimmed_lower(text);
  bare.resize(bare.size() - (bare.ends_with("ib") ? 2 : bare.ends_with('b') ? 1 : 0));
  const double size = amount_of(bare, units);
  if (size < 1) {
    throw invalid_argument(
        concat(place, ": expected a size, such as 256M or 2G, not '", text, "'"));
  }
  return static_cast<std::uint64_t>(size);
}

}  // namespace tracebay
