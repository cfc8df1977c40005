// How long device work waited after its launch began.
#pragma once

#include <cstdint>
#include <vector>

#include "core/trace/analysis/summary.hpp"

namespace tracebay::analysis {

class LaunchDelayTally {
public:
  // `clock_error` is the stated bound of the work's clock.
  void add(std::int64_t delay, std::int64_t clock_error);
  void finish(Summary& summary) const;

private:
  struct Bucket {
    std::int64_t count = 0;
    std::int64_t highest = 0;
  };

  [[nodiscard]] std::int64_t percentile(int percent) const;

  Durations time_;
  std::int64_t early_ = 0;
  std::int64_t beyond_error_ = 0;
  std::vector<Bucket> buckets_;
};

}  // namespace tracebay::analysis
