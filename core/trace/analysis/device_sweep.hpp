// One sweep through all the work of some processes, which serves devices, periods and gaps.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/trace/analysis/counters/throttling.hpp"
#include "core/trace/analysis/idle/idle.hpp"
#include "core/trace/analysis/idle/periods.hpp"
#include "core/trace/analysis/utilisation.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::analysis {

class DeviceSweep {
public:
  explicit DeviceSweep(const ProcessIndex& processes)
      : processes_(processes), periods_(processes), host_(processes), throttle_(processes) {}

  void add_work(const timeline::Event& event, Work work);
  void add_step(const timeline::Event& range, std::uint64_t number) {
    periods_.add_step(range, number, host_.thread_of(range));
  }
  void add_host_slice(const timeline::Event& slice) { host_.add(slice); }
  void add_sample(const timeline::Event& sample) { throttle_.add_sample(sample); }

  struct Result {
    std::vector<DeviceFigures> devices;
    BinGrid grid;
    std::vector<Course> courses;  // By process. Those of other sweeps have no periods.
    std::vector<PlacedGap> gaps;
    std::vector<std::string> notices;
  };

  Result run(std::int64_t origin);

private:
  void find_gaps(const Interval& work, Sweep& device);

  const ProcessIndex& processes_;
  PeriodTally periods_;
  HostLog host_;
  IdleTally idle_;
  ThrottleTally throttle_;
  timeline::Sorter<Interval> intervals_;
  BinGrid grid_;
};

}  // namespace tracebay::analysis
