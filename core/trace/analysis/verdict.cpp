#include "core/trace/analysis/verdict.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/support/text.hpp"
#include "core/trace/analysis/text_table.hpp"

namespace tracebay::analysis {
namespace {

using State = timeline::ProcessStatus::State;
using Ranks = std::set<std::int64_t>;

// "rank 2", or "ranks 0-1, 3"
std::string ranks_text(const Ranks& ranks) {
  std::vector<std::string> runs;
  for (auto at = ranks.begin(); at != ranks.end();) {
    const std::int64_t first = *at;
    std::int64_t last = first;
    for (++at; at != ranks.end() && *at - 1 == last; ++at) {
      last = *at;
    }
    runs.push_back(std::to_string(first) + (last != first ? "-" + std::to_string(last) : ""));
  }
  return (ranks.size() == 1 ? "rank " : "ranks ") + join(runs, ", ");
}

void judge_alone(JudgedProcess& process, std::vector<std::string>& sentences) {
  const std::string who = timeline::owner(process.process);
  if (process.state == State::silent) {
    process.is_culprit = true;
    sentences.push_back(who + " does not answer: it is stopped or frozen");
  } else if (process.obstacle && (!process.waits() || !process.process.rank)) {
    process.is_culprit = !process.waits();
    const char* verb = process.waits()
                           ? (process.lives() ? " waits: " : " waited as it ended: ")
                           : (process.lives() ? " is stuck: " : " was stuck as it ended: ");
    sentences.push_back(concat(who, verb, process.obstacle->text(), " for ",
                               time_text(process.obstacle->span.age)));
  }
}

// A rank may have helpers, such as a data loader's. It waits if any of its processes does.
void compare_ranks(Verdict& verdict) {
  constexpr std::int64_t max_world = 1 << 20;
  const JudgedProcess* longest = nullptr;
  std::map<std::int64_t, std::uint64_t> waiting;  // With its step.
  Ranks seen;
  std::int64_t world = 0;
  for (const JudgedProcess& process : verdict.processes) {
    if (const std::optional<std::int64_t>& rank = process.process.rank) {
      seen.insert(*rank);
      world = std::clamp(process.process.world_size.value_or(0), world, max_world);
      if (process.waits()) {
        waiting[*rank] = process.step.value_or(UINT64_MAX);
        longest = longest == nullptr || process.obstacle->span.age > longest->obstacle->span.age
                      ? &process
                      : longest;
      }
    }
  }
  if (longest == nullptr) {
    return;
  }
  Ranks absent = seen;
  std::erase_if(absent, [&](std::int64_t rank) { return waiting.contains(rank); });
  const auto [behind, ahead] =
      std::ranges::minmax_element(waiting, {}, [](const auto& item) { return item.second; });
  const bool is_by_step = absent.empty() && ahead->second != UINT64_MAX;
  Ranks arrived;
  for (const auto& [rank, step] : waiting) {
    (is_by_step && step == behind->second && step != ahead->second ? absent : arrived).insert(rank);
  }
  Ranks unseen;
  for (std::int64_t rank = 0; rank < world; ++rank) {
    if (!seen.contains(rank)) {
      unseen.insert(rank);
    }
  }

  std::string sentence =
      concat(ranks_text(arrived), arrived.size() == 1 ? " has" : " have", " waited in ",
             longest->obstacle->span.name, " for ", time_text(longest->obstacle->span.age));
  if (!absent.empty()) {
    sentence += concat("; ", ranks_text(absent), absent.size() == 1 ? " has" : " have",
                       is_by_step ? " not reached their step" : " not reached it");
  }
  if (!unseen.empty()) {
    sentence += "; nothing is known of " + ranks_text(unseen);
  }
  verdict.sentences.push_back(std::move(sentence));
  for (JudgedProcess& process : verdict.processes) {
    process.is_culprit |= process.process.rank && absent.contains(*process.process.rank);
  }
}

}  // namespace

Verdict judge(const std::vector<timeline::ProcessStatus>& processes, std::int64_t hung_after) {
  const timeline::KernelKinds kernel_kinds;
  Verdict verdict;
  for (const timeline::ProcessStatus& status : processes) {
    verdict.processes.push_back(
        {status, timeline::find_obstacle(status, hung_after, kernel_kinds)});
  }
  std::ranges::stable_sort(verdict.processes, {}, [](const JudgedProcess& each) {
    return std::tuple(!each.process.rank, each.process.rank.value_or(0), each.process.host_pid);
  });
  for (JudgedProcess& process : verdict.processes) {
    judge_alone(process, verdict.sentences);
  }
  compare_ranks(verdict);
  return verdict;
}

}  // namespace tracebay::analysis
