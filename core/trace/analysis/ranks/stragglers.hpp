// The ranks that the others wait for. docs/multi-rank.md has the rule.
#pragma once

#include <cstdint>
#include <vector>

#include "core/trace/analysis/ranks/waits.hpp"

namespace tracebay::analysis {

struct Straggler {
  std::size_t process = 0;
  std::size_t peer = 0;  // A usual rank of its team.
  std::int64_t cost = 0;
  std::int64_t out_of = 0;
  bool is_by_step = false;  // Otherwise the periods are shares of the time.
  std::int64_t periods = 0;
  std::int64_t late_periods = 0;
};

// The costliest first.
std::vector<Straggler> find_stragglers(const Waits& waits, const std::vector<Course>& courses);

}  // namespace tracebay::analysis
