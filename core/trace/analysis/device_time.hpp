// Where the time of each device went. Processes that have been read whole are swept on other cores.
#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <limits>
#include <map>
#include <memory>
#include <vector>

#include "core/trace/analysis/device_sweep.hpp"

namespace tracebay::analysis {

class DeviceTimeTally {
public:
  DeviceTimeTally(const ProcessIndex& processes, std::int64_t origin);

  void add_work(const timeline::Event& event, Work work);
  void add_step(const timeline::Event& range, std::uint64_t number);
  void add_host_slice(const timeline::Event& slice) { sweep_->add_host_slice(slice); }
  void add_sample(const timeline::Event& sample) { sweep_->add_sample(sample); }

  // None of the processes so far has a further event. `records` counts all of theirs.
  void settle(std::int64_t records);

  struct Outcome {
    std::vector<Course> courses;      // By process.
    std::vector<Moment> gap_moments;  // For each of the summary's gaps.
  };

  Outcome finish(Summary& summary);

private:
  // The totals of the kernels of one stream.
  struct Stream {
    std::int64_t first = std::numeric_limits<std::int64_t>::max();
    std::int64_t last = std::numeric_limits<std::int64_t>::min();
    std::int64_t total = 0;
  };

  void collect(DeviceSweep::Result result);
  void collect_until(std::size_t still_running);
  void note_overruns(Summary& summary) const;

  const ProcessIndex& processes_;
  std::int64_t origin_;
  std::map<std::pair<std::uint32_t, std::int64_t>, Stream> streams_;  // By device and number.
  std::int64_t step_count_ = 0;
  std::int64_t kept_steps_ = 0;
  std::vector<std::int64_t> steps_left_;  // By process.

  std::unique_ptr<DeviceSweep> sweep_;
  std::int64_t settled_records_ = 0;
  std::deque<std::future<DeviceSweep::Result>> running_;
  DeviceSweep::Result whole_;
  std::vector<BinGrid> grids_;  // For each of its devices.
};

}  // namespace tracebay::analysis
