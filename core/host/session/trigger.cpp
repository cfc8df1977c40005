#include "core/host/session/trigger.hpp"

#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/support/units.hpp"

namespace tracebay::session {
namespace {

std::string_view take_part(std::string_view& text) {
  const std::string_view part = text.substr(0, text.find(':'));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return trimmed(part);
}

}  // namespace

Trigger Trigger::parse(std::string_view text, const std::string& place) {
  std::string_view rest = text;
  const std::string kind = trimmed_lower(take_part(rest));
  if (kind == "exit" && rest.empty()) {
    return {Kind::exit};
  }
  if (kind == "stall") {
    return {.kind = Kind::stall, .after = parse_time(rest, place + ": stall")};
  }
  if (kind != "slow") {
    throw invalid_argument(concat(
        place, ": expected slow:FACTOR, slow:FACTOR:RANGE, stall:TIME or exit, not '", text, "'"));
  }
  std::string_view number = take_part(rest);
  number.remove_suffix(number.ends_with('x') ? 1 : 0);
  double factor = 0;
  if (std::from_chars(number.begin(), number.end(), factor).ptr != number.end() ||
      !std::isfinite(factor) || factor <= 1) {
    throw invalid_argument(
        concat(place, ": slow: expected a factor above 1, such as slow:3, not '", text, "'"));
  }
  return {Kind::slow, factor, std::string(trimmed(rest))};
}

}  // namespace tracebay::session
