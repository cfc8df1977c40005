#include "core/trace/export/ranks/ranks.hpp"

#include <map>
#include <utility>

#include "core/trace/timeline/merge.hpp"

namespace tracebay::exporting {

std::vector<Rank> by_rank(std::vector<std::unique_ptr<timeline::Timeline>> inputs) {
  using Inputs = std::vector<std::unique_ptr<timeline::Timeline>>;
  std::map<std::int64_t, Inputs> ranked;
  std::map<std::pair<std::int64_t, std::string>, Inputs> unranked;  // By pid and host.
  for (std::unique_ptr<timeline::Timeline>& input : inputs) {
    const std::vector<timeline::Process>& processes = input->info().processes;
    const timeline::Process first = processes.empty() ? timeline::Process{} : processes.front();
    (first.rank ? ranked[*first.rank] : unranked[{first.host_pid, first.host}])
        .push_back(std::move(input));
  }

  std::vector<Rank> ranks;
  ranks.reserve(ranked.size() + unranked.size());
  for (auto& [number, members] : ranked) {
    ranks.push_back({"rank" + std::to_string(number), number, merged(std::move(members))});
  }
  const bool alone = ranked.empty() && unranked.size() == 1;
  std::map<std::int64_t, int> uses_of_pid;
  for (auto& [process, members] : unranked) {
    std::string label = alone ? "rank0" : "pid" + std::to_string(process.first);
    if (const int use = ++uses_of_pid[process.first]; use > 1) {
      label += "-" + std::to_string(use);
    }
    const std::int64_t number = ranks.empty() ? 0 : ranks.back().number + 1;
    ranks.push_back({label, number, merged(std::move(members))});
  }
  return ranks;
}

}  // namespace tracebay::exporting
