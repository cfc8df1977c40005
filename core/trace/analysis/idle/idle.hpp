// Why each device and each period was idle, and which gaps were the longest.
#pragma once

#include <vector>

#include "core/trace/analysis/idle/causes.hpp"

namespace tracebay::analysis {

struct PlacedGap {
  LongGap gap;    // Without its scene.
  Moment moment;  // Where to look for that.
};

struct IdleFigures {
  std::vector<IdleTimes> devices;  // By the Info's index.
  std::vector<PlacedGap> gaps;     // The longest first.
};

// Leaves the gaps that one tally of both's processes would give.
void keep_longest(std::vector<PlacedGap>& gaps, std::vector<PlacedGap> more);

class IdleTally {
public:
  void add(const Gap& gap);

  // Also fills in the idle time, the waste and the examples of the courses.
  IdleFigures finish(HostLog& log, const ProcessIndex& processes, std::int64_t origin,
                     std::vector<Course>& courses);

private:
  struct GapByLaunch : Gap {
    bool operator<(const GapByLaunch& other) const { return launch < other.launch; }
  };

  timeline::Sorter<GapByLaunch> gaps_;
};

}  // namespace tracebay::analysis
