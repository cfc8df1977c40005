// Says what the worst straggler did meanwhile, by comparing it with a peer in another reading.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "core/trace/analysis/process_index.hpp"
#include "core/trace/analysis/ranks/stragglers.hpp"

namespace tracebay::analysis {

class StragglerFinding {
public:
  // There must be a straggler.
  StragglerFinding(const ProcessIndex& processes, const std::vector<Course>& courses,
                   const Waits& waits, const std::vector<Straggler>& stragglers);

  // The straggler and its peer.
  [[nodiscard]] std::array<std::size_t, 2> compared() const {
    return {worst_.process, worst_.peer};
  }

  void add(const timeline::Event& slice);
  [[nodiscard]] Finding finish() const;

private:
  using Times = std::array<std::int64_t, 2>;  // In the order of compared().
  using TimesByName = std::map<std::string, Times, std::less<>>;

  [[nodiscard]] std::int64_t excess(const Times& times) const;
  [[nodiscard]] std::string contrast(const Times& times) const;
  [[nodiscard]] const TimesByName::value_type* culprit_among(const TimesByName& names) const;
  [[nodiscard]] std::string meanwhile() const;
  [[nodiscard]] std::string company() const;
  [[nodiscard]] std::string caveat() const;

  const ProcessIndex& processes_;
  const std::vector<Course>& courses_;
  const Waits& waits_;
  const std::vector<Straggler>& stragglers_;
  const Straggler& worst_;
  std::array<std::int64_t, 2> step_counts_{1, 1};
  Times all_work_{};
  TimesByName work_;
  TimesByName host_;
};

}  // namespace tracebay::analysis
