// Where the time of each device and of each step went.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "core/trace/analysis/process_index.hpp"
#include "core/trace/analysis/sweep.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::analysis {

class DeviceTimeTally {
public:
  explicit DeviceTimeTally(const ProcessIndex& processes);

  void add_work(const timeline::Event& event, Work work);
  void add_step(const timeline::Event& range, std::uint64_t number);
  void finish(Summary& summary);

private:
  struct Interval {
    std::int64_t start;
    std::int64_t end;
    std::int64_t launched;  // Its own start, if no launch is known.
    std::uint32_t device;
    Work work;

    bool operator<(const Interval& other) const { return start < other.start; }
  };

  struct OpenStep {
    std::uint64_t number;
    std::int64_t start;
    std::int64_t end;
    Sweep sweep;
  };

  // Of the kernels of one stream.
  struct Stream {
    std::int64_t first = std::numeric_limits<std::int64_t>::max();
    std::int64_t last = std::numeric_limits<std::int64_t>::min();
    std::int64_t total = 0;
  };

  void note_overruns(Summary& summary) const;
  void add_to_step(const Interval& interval);
  void finish_steps(Summary& summary);

  const ProcessIndex& processes_;
  timeline::Sorter<Interval> intervals_;
  std::int64_t first_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t last_ = std::numeric_limits<std::int64_t>::min();
  std::vector<std::vector<OpenStep>> steps_;                          // By process.
  std::map<std::pair<std::uint32_t, std::int64_t>, Stream> streams_;  // By device and number.
  std::size_t step_count_ = 0;
};

}  // namespace tracebay::analysis
