#include "cli/help/suggestion.hpp"

#include <algorithm>

#include "core/support/text.hpp"

namespace tracebay::cli {
namespace {

// Whether so many slips explain it: a letter that is missing, extra, wrong, or swapped with the
// next.
bool is_within(std::string_view typed, std::string_view known, int slips) {
  const auto [left, right] = std::ranges::mismatch(typed, known);
  typed = {left, typed.end()};
  known = {right, known.end()};
  if (typed.empty() || known.empty() || slips == 0) {
    return std::ssize(typed) + std::ssize(known) <= slips;
  }
  const auto after = [&](std::size_t typed_count, std::size_t known_count) {
    return is_within(typed.substr(typed_count), known.substr(known_count), slips - 1);
  };
  const bool is_swap =
      typed.size() > 1 && known.size() > 1 && typed[0] == known[1] && typed[1] == known[0];
  return after(0, 1) || after(1, 0) || after(1, 1) || (is_swap && after(2, 2));
}

}  // namespace

std::string suggestion(const std::string& typed, const std::vector<std::string>& known) {
  const std::string word = trimmed_lower(typed);
  const std::size_t letters = word.size() - std::min(word.find_first_not_of('-'), word.size());
  const int most_slips = static_cast<int>(std::min<std::size_t>((letters + 1) / 3, 3));
  for (int slips = 0; slips <= most_slips; ++slips) {
    std::vector<std::string> close;
    for (const std::string& candidate : known) {
      if (is_within(word, candidate, slips) || (letters > 1 && candidate.starts_with(word))) {
        close.push_back(concat("'", candidate, "'"));
      }
    }
    if (!close.empty()) {
      return concat("did you mean ", alternatives(close), "?");
    }
  }
  return {};
}

}  // namespace tracebay::cli
