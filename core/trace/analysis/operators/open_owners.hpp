// The ranges, or operators, that are open during a walk through them by the linker's number. That
// is the order of their start within each input.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <queue>
#include <utility>
#include <vector>

namespace tracebay::analysis {

template <typename Value>
class OpenOwners {
public:
  // Calls close(value) for those that have ended, the inner ones first.
  template <typename Close>
  void move_to(std::int64_t start, Close close) {
    const bool is_next_input = start < std::exchange(now_, start);
    const std::int64_t time = is_next_input ? INT64_MAX : start;
    for (; !ends_.empty() && (ends_.top().first < time || open_.size() >= max_open); ends_.pop()) {
      close(open_.extract(~ends_.top().second).mapped());
    }
  }

  Value& open(std::uint64_t number, std::int64_t end, const Value& value) {
    ends_.emplace(end, ~number);
    return open_.emplace_hint(open_.end(), number, value)->second;
  }

  Value* find(std::uint64_t number) {
    const auto found = open_.find(number);
    return found != open_.end() ? &found->second : nullptr;
  }

private:
  // Far beyond real programs. Past it, one is closed before those inside it.
  static constexpr std::size_t max_open = 65'536;
  using End = std::pair<std::int64_t, std::uint64_t>;  // With the number inverted.

  std::map<std::uint64_t, Value> open_;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  std::int64_t now_ = INT64_MIN;
};

}  // namespace tracebay::analysis
