// Numbers the distinct names of a trace, within a memory budget.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/trace/timeline/symbols.hpp"

namespace tracebay::analysis {

// What the names beyond a budget are added up under.
inline constexpr std::string_view other_names = "(other names)";

class NameTable {
public:
  explicit NameTable(std::size_t budget) : budget_(budget) {}

  // Numbers count up from 0, in order of first sight.
  std::uint32_t number(timeline::Symbol name) {
    if (name.id() == 0) {
      return look_up(name.text());
    }
    if (name.id() >= by_symbol_.size()) {
      by_symbol_.resize(name.id() + 1, unknown);
    }
    std::uint32_t& known = by_symbol_[name.id()];
    if (known == unknown) {
      known = look_up(name.text());
    }
    return known;
  }

  [[nodiscard]] bool overflowed() const { return overflowed_; }

  // The names by number. The table is of no use afterwards.
  std::deque<std::string> release() {
    numbers_ = decltype(numbers_)();
    return std::move(names_);
  }

private:
  static constexpr std::uint32_t unknown = ~std::uint32_t{0};
  // What a name costs besides its text, here and in the row that goes with it.
  static constexpr std::size_t overhead = 256;

  std::uint32_t look_up(std::string_view name) {
    if (const auto known = numbers_.find(name); known != numbers_.end()) {
      return known->second;
    }
    if (name != other_names) {
      if (name.size() + overhead > budget_) {
        overflowed_ = true;
        return look_up(other_names);
      }
      budget_ -= name.size() + overhead;
    }
    const auto number = static_cast<std::uint32_t>(names_.size());
    numbers_.emplace(names_.emplace_back(name), number);
    return number;
  }

  std::size_t budget_;
  bool overflowed_ = false;
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, std::uint32_t> numbers_;
  std::vector<std::uint32_t> by_symbol_;
};

}  // namespace tracebay::analysis
