// The inputs of an export, sorted into ranks.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::exporting {

struct Rank {
  std::string label;        // "rank3", or "pid4711" for a process without a rank among others.
  std::int64_t number = 0;  // For a process without a rank, one that no other has.
  std::unique_ptr<timeline::Timeline> timeline;
};

// In order of number. The processes of one rank are merged, and so are the sessions of a process.
std::vector<Rank> by_rank(std::vector<std::unique_ptr<timeline::Timeline>> inputs);

}  // namespace tracebay::exporting
