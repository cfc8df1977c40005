#include "core/api/slow_watch.hpp"

#include <tracebay/types.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/format/chunk_index.hpp"
#include "core/support/text.hpp"

namespace tracebay::api {
namespace {

constexpr std::size_t history = 64;
// A median needs this many, and is taken again after as many.
constexpr std::size_t batch = 8;

}  // namespace

std::optional<double> SlowWatch::add(std::uint64_t duration) {
  const double factor =
      median_ != 0 ? static_cast<double>(duration) / static_cast<double>(median_) : 0;
  recent_.resize(std::min<std::size_t>(count_ + 1, history));
  recent_[count_++ % history] = duration;
  if (count_ % batch == 0) {
    std::vector<std::uint64_t> sorted = recent_;
    const auto middle = sorted.begin() + std::ssize(sorted) / 2;
    std::ranges::nth_element(sorted, middle);
    median_ = *middle;
  }
  return factor >= trigger_.factor ? std::optional(factor) : std::nullopt;
}

std::optional<std::string> SlowWatch::observe(std::string_view entries) {
  std::optional<std::string> found;
  capture::EntryCursor cursor(entries);
  while (const capture::Entry entry = cursor.next()) {
    const auto* span = entry.type() == capture::EntryType::annotation
                           ? entry.as<capture::AnnotationEntry>()
                           : nullptr;
    if (span == nullptr || span->shape != TRACEBAY_SHAPE_SLICE || span->end < span->start) {
      continue;
    }
    const std::string_view name = capture::AnnotationParts(entry).text(span->name_length);
    if (trigger_.range.empty() ? !capture::step_in(name) : name != trigger_.range) {
      continue;
    }
    if (const std::optional<double> factor = add(span->end - span->start); factor && !found) {
      std::array<char, 32> digits{};
      const char* end =
          std::to_chars(digits.begin(), digits.end(), *factor, std::chars_format::fixed, 1).ptr;
      found = concat(name, " took ", std::string_view(digits.data(), end), " times its median");
    }
  }
  return found;
}

}  // namespace tracebay::api
