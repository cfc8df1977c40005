// A run's figures for one step, with how much they vary from step to step.
#pragma once

#include <map>
#include <vector>

#include "core/trace/analysis/idle/course.hpp"
#include "core/trace/analysis/operators/paths.hpp"

namespace tracebay::analysis {

inline constexpr const char* usual_step_name = "step time";
inline constexpr const char* any_step_name = "step time, slow steps included";

// The ranks of one step wait for each other, so together they are one sample.
class StepSampler {
public:
  explicit StepSampler(const std::vector<Course>& courses);

  void add(const PathTime& time);
  StepFigures finish(const Paths& paths);

private:
  struct Sample {
    std::uint64_t step;
    std::int64_t time;
    std::uint32_t path;
    bool on_host;

    bool operator<(const Sample& other) const { return step < other.step; }
  };

  void add_periods(StepFigures& figures) const;

  const std::vector<Course>& courses_;
  bool has_steps_;
  std::map<std::uint64_t, double> ranks_;  // For each steady step, how many have it.
  timeline::Sorter<Sample> samples_;
};

}  // namespace tracebay::analysis
