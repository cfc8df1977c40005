// How much busy time devices lost while they said that they were throttled.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/trace/analysis/idle/course.hpp"
#include "core/trace/analysis/process_index.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::analysis {

// Call the members in the order in which they stand.
class ThrottleTally {
public:
  explicit ThrottleTally(const ProcessIndex& processes) : processes_(processes) {}

  // Any sample of a counter.
  void add_sample(const timeline::Event& event);

  void begin_sweep();
  [[nodiscard]] bool watches(std::uint32_t device) const { return watches_.contains(device); }
  // For each device that it watches, in order of time.
  void add_busy(std::uint32_t device, std::int64_t from, std::int64_t to);

  // Call this once the courses know their warm-up.
  void finish(std::vector<Course>& courses, std::vector<std::string>& notices);

private:
  // Bits stand for reasons. A clock that it does not tell is 0.
  struct Sample {
    std::int64_t time = 0;
    std::uint32_t told = 0;
    std::uint32_t holding = 0;
    double mhz = 0;
    double max_mhz = 0;

    bool operator<(const Sample& other) const { return time < other.time; }
  };

  struct Watch {
    timeline::Sorter<Sample> samples;
    Sample state;  // Its time is that of the latest reasons.
  };

  // Some busy time of a throttled device.
  struct Stretch {
    std::int64_t from;
    std::int64_t to;
    Sample state;
    std::uint32_t device;

    bool operator<(const Stretch& other) const { return from < other.from; }
  };

  std::uint32_t bit_of(std::string_view reason);

  const ProcessIndex& processes_;
  std::shared_ptr<timeline::SpillFile> spill_ = std::make_shared<timeline::SpillFile>();
  std::vector<std::string> reasons_;
  // For each device that has samples, all that stand for the same hardware.
  std::map<std::uint32_t, std::vector<std::uint32_t>> twins_;
  std::map<std::uint32_t, Watch> watches_;
  timeline::Sorter<Stretch> stretches_{spill_};
};

}  // namespace tracebay::analysis
