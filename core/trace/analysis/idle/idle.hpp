// Why each device and each period was idle, and which gaps were the longest.
#pragma once

#include <vector>

#include "core/trace/analysis/idle/causes.hpp"

namespace tracebay::analysis {

struct IdleFigures {
  std::vector<IdleTimes> devices;  // By the Info's index.
  std::vector<LongGap> gaps;       // The longest first, without their scenes.
  std::vector<Moment> moments;     // For each of those, where to look for it.
};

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
