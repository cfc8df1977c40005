// What to fix first. docs/findings.md has the rules.
#pragma once

#include <vector>

#include "core/trace/analysis/idle/course.hpp"
#include "core/trace/analysis/idle/scenes.hpp"

namespace tracebay::analysis {

inline constexpr std::size_t max_findings = 5;

class Findings {
public:
  // Chooses the findings, and asks `scenes` what the host did in each one's example.
  Findings(const std::vector<Course>& courses, SceneFinder& scenes);

  // Once the scenes are found, and the summary has its operators and its loss.
  void put_into_words(const timeline::Info& info, Summary& summary) const;

  struct Candidate {
    std::size_t rule = 0;  // A Waste, or one of the rules that follow those.
    std::size_t process = 0;
    std::int64_t at_stake = 0;
    std::int64_t out_of = 0;
    std::size_t others = 0;  // Further processes that it affects.
    Scene scene;
  };

private:
  const std::vector<Course>& courses_;
  std::vector<Candidate> chosen_;
};

}  // namespace tracebay::analysis
