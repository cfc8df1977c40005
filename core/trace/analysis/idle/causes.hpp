// Splits gaps into their causes, by what the launching thread did meanwhile.
#pragma once

#include <functional>

#include "core/trace/analysis/idle/gap.hpp"
#include "core/trace/analysis/idle/host_log.hpp"

namespace tracebay::analysis {

struct GapByTime : Gap {
  bool operator<(const GapByTime& other) const {
    return std::tie(process, from) < std::tie(other.process, other.from);
  }
};

// Called in order of time within each process: for a gap when its launch begins, and for a wait
// of a launching thread when it begins.
struct CauseListener {
  std::function<void(const Gap&, const IdleTimes&)> on_gap;
  std::function<void(const HostSlice&)> on_wait;
};

// Each gap must have its thread.
void find_causes(timeline::Sorter<GapByTime>& gaps, HostLog& log, const CauseListener& listener);

}  // namespace tracebay::analysis
