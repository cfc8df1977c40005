// Finds out what a thread was doing at a few moments, from another reading of the trace.
#pragma once

#include <set>
#include <vector>

#include "core/trace/analysis/idle/course.hpp"
#include "core/trace/timeline/event.hpp"

namespace tracebay::analysis {

class SceneFinder {
public:
  // The scene must outlive the reading.
  void look_for(const Moment& moment, Scene& scene);
  void list_processes(std::set<std::size_t>& processes) const;

  // Takes any slice of a thread.
  void add(const timeline::Event& slice, std::uint32_t process);

private:
  // Among the candidates so far, the best has the least.
  using Rank = std::pair<int, std::int64_t>;
  static constexpr Rank unranked{3, 0};

  struct Search {
    Moment moment;
    Scene* scene;
    Rank range = unranked;
    Rank op = unranked;
    Rank call = unranked;
    Rank line = unranked;

    void add(const timeline::Event& slice);
  };

  std::vector<Search> searches_;
};

}  // namespace tracebay::analysis
