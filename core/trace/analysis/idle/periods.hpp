// Cuts each process's time into periods, and finds their work and their gaps.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/trace/analysis/idle/gap.hpp"
#include "core/trace/analysis/process_index.hpp"
#include "core/trace/analysis/sweep.hpp"

namespace tracebay::analysis {

// Call the members in the order in which they stand.
class PeriodTally {
public:
  explicit PeriodTally(const ProcessIndex& processes);

  void add_step(const timeline::Event& range, std::uint64_t number, std::uint32_t thread);
  void count_work(std::uint32_t process) { ++courses_[process].work_count; }

  void begin_sweep();
  // Takes work in order of its start. Gives the gap that it ends in its period.
  std::optional<Gap> add(const Interval& work);

  // Hands over the gaps at the edges of steps, and gives a course for each process.
  std::vector<Course> finish(const std::function<void(const Gap&)>& take_gap);

private:
  struct Track {
    Sweep sweep;
    std::int64_t pageable_end = timeline::no_time;

    void add(const Interval& work, Period& period);
    void finish(Period& period);
    [[nodiscard]] auto counter(Period& period) const;
  };

  struct StepTrack : Track {
    std::int64_t first_launched = 0;
    std::uint64_t first_launch = 0;
    bool starts_covered = false;
  };

  struct Process {
    Track all;
    std::vector<StepTrack> steps;
    std::int64_t busy_until = timeline::no_time;
    std::int64_t work_seen = 0;
  };

  std::optional<Gap> add_to_step(const Interval& work, std::uint32_t process);
  std::optional<Gap> add_to_share(const Interval& work, std::uint32_t process);
  void finish_steps(std::uint32_t process, const std::function<void(const Gap&)>& take_gap);

  const ProcessIndex& index_;
  std::vector<Course> courses_;
  std::vector<Process> processes_;
};

// By number, with each process that has the step.
std::vector<Step> steps_of(const std::vector<Course>& courses);

}  // namespace tracebay::analysis
