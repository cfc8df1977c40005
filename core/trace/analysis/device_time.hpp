// Where the time of each device went. Its one sweep through all work also serves periods and gaps.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "core/trace/analysis/counters/throttling.hpp"
#include "core/trace/analysis/idle/idle.hpp"
#include "core/trace/analysis/idle/periods.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::analysis {

class DeviceTimeTally {
public:
  explicit DeviceTimeTally(const ProcessIndex& processes)
      : processes_(processes), periods_(processes), host_(processes), throttle_(processes) {}

  void add_work(const timeline::Event& event, Work work);
  void add_step(const timeline::Event& range, std::uint64_t number);
  void add_host_slice(const timeline::Event& slice) { host_.add(slice); }
  void add_sample(const timeline::Event& sample) { throttle_.add_sample(sample); }

  struct Outcome {
    std::vector<Course> courses;      // By process.
    std::vector<Moment> gap_moments;  // For each of the summary's gaps.
  };

  Outcome finish(Summary& summary);

private:
  // Of the kernels of one stream.
  struct Stream {
    std::int64_t first = std::numeric_limits<std::int64_t>::max();
    std::int64_t last = std::numeric_limits<std::int64_t>::min();
    std::int64_t total = 0;
  };

  void find_gaps(const Interval& work, Sweep& device);
  void note_overruns(Summary& summary) const;

  const ProcessIndex& processes_;
  PeriodTally periods_;
  HostLog host_;
  IdleTally idle_;
  ThrottleTally throttle_;
  timeline::Sorter<Interval> intervals_;
  std::int64_t first_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t last_ = std::numeric_limits<std::int64_t>::min();
  std::map<std::pair<std::uint32_t, std::int64_t>, Stream> streams_;  // By device and number.
};

}  // namespace tracebay::analysis
