// Hands out pids, tids or streams so that none is used twice.
#pragma once

#include <cstdint>
#include <unordered_set>

namespace tracebay::timeline {

// Above every pid and tid that Linux gives.
inline constexpr std::int64_t first_spare_task_id = 5'000'000;

class NumberSpace {
public:
  explicit NumberSpace(std::int64_t first_spare) : spare_(first_spare) {}

  // False if it is taken.
  bool claim(std::int64_t number) { return taken_.insert(number).second; }

  std::int64_t claim_spare() {
    while (!claim(spare_)) {
      ++spare_;
    }
    return spare_;
  }

  std::int64_t claim_or_spare(std::int64_t number) {
    return claim(number) ? number : claim_spare();
  }

private:
  std::unordered_set<std::int64_t> taken_;
  std::int64_t spare_;
};

}  // namespace tracebay::timeline
