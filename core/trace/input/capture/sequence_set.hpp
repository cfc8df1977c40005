// The sequence numbers of the chunks that have been seen, in bounded memory.
#pragma once

#include <cstdint>
#include <iterator>
#include <map>

namespace tracebay::capture {

// Numbers come in runs. Beyond a limit it forgets the oldest run, whose chunks the pool has long
// since let go.
class SequenceSet {
public:
  [[nodiscard]] bool contains(std::uint64_t number) const {
    const auto next = runs_.upper_bound(number);
    return next != runs_.begin() && std::prev(next)->second >= number;
  }

  // False if it was there already.
  bool insert(std::uint64_t number) {
    if (contains(number)) {
      return false;
    }
    auto next = runs_.upper_bound(number);
    std::uint64_t last = number;
    if (next != runs_.end() && next->first == number + 1) {
      last = next->second;
      next = runs_.erase(next);
    }
    if (next != runs_.begin() && std::prev(next)->second + 1 == number) {
      std::prev(next)->second = last;
    } else {
      runs_.emplace_hint(next, number, last);
    }
    if (runs_.size() > max_runs) {
      runs_.erase(runs_.begin());
    }
    return true;
  }

private:
  static constexpr std::size_t max_runs = 65'536;

  std::map<std::uint64_t, std::uint64_t> runs_;  // From the first of each to its last.
};

}  // namespace tracebay::capture
