#include "core/trace/analysis/ranks/stragglers.hpp"

#include <cmath>
#include <map>
#include <tuple>

namespace tracebay::analysis {
namespace {

constexpr std::int64_t min_straggler_cost = 1'000'000;
constexpr std::int64_t min_straggler_percent = 2;

// One process in one period.
struct Turn {
  std::size_t process;
  std::int64_t length;
  std::int64_t wait;
  std::optional<std::int64_t> exposed;  // Communication with no compute beside it.
};

// Only those of one team with as many collectives in the same period compare.
using Rounds = std::map<std::tuple<std::size_t, std::uint64_t, std::int64_t>, std::vector<Turn>>;

Rounds rounds_of_steps(const Waits& waits, const std::vector<Course>& courses, Pace slowest) {
  Rounds rounds;
  for (std::size_t process = 0; process < waits.processes.size(); ++process) {
    const ProcessWaits& own = waits.processes[process];
    for (std::size_t index = 0; index < own.by_step.size(); ++index) {
      const Period& step = courses[process].periods[index];
      const Wait& wait = own.by_step[index];
      if (step.pace <= slowest && wait.count != 0) {
        rounds[{own.team, step.number, wait.count}].push_back(
            {process, step.time.span, wait.time,
             own.waits_on_device ? std::optional(step.time.exposed[communication_work])
                                 : std::nullopt});
      }
    }
  }
  return rounds;
}

// Ranks start at different times, which the first share would count against the last of them.
Rounds rounds_of_shares(const Waits& waits) {
  Rounds rounds;
  for (std::size_t process = 0; process < waits.processes.size(); ++process) {
    const ProcessWaits& own = waits.processes[process];
    for (std::size_t share = 1; share < own.by_share.size(); ++share) {
      if (const Wait& wait = own.by_share[share]; wait.count != 0) {
        rounds[{own.team, share, wait.count}].push_back({process, waits.share_length, wait.time});
      }
    }
  }
  return rounds;
}

// For any one of at least two values, gives the median of the rest.
class MedianOfOthers {
public:
  template <typename Figure>
  MedianOfOthers(const std::vector<Turn>& turns, Figure figure) {
    std::ranges::transform(turns, std::back_inserter(sorted_), figure);
    std::ranges::sort(sorted_);
  }

  [[nodiscard]] double above(std::int64_t own) const {
    const auto other = [&](std::size_t place) {
      return static_cast<double>(sorted_[sorted_[place] < own ? place : place + 1]);
    };
    return (other((sorted_.size() - 2) / 2) + other((sorted_.size() - 1) / 2)) / 2 -
           static_cast<double>(own);
  }

private:
  std::vector<std::int64_t> sorted_;
};

// How much less a process waited than the others, period by period.
struct Lateness {
  std::int64_t count = 0;
  std::int64_t late_count = 0;
  std::int64_t length = 0;
  double total = 0;
  double squares = 0;

  void add(double late, std::int64_t period) {
    ++count;
    late_count += late * 100 >= static_cast<double>(period) * min_straggler_percent ? 1 : 0;
    add_to(length, period);
    total += late;
    squares += late * late;
  }
  [[nodiscard]] double mean() const { return total / static_cast<double>(count); }
  [[nodiscard]] double variance() const {
    return std::max(squares - total * mean(), 0.0) / static_cast<double>(count - 1);
  }
};

// Ranks that wait for a slow one in one group come late to the next. They still wait as long in
// all as the others do, so it is the total that tells.
std::map<std::size_t, Lateness> lateness_in(const Rounds& rounds) {
  std::map<std::size_t, Lateness> lateness;
  for (const auto& [key, turns] : rounds) {
    if (turns.size() < 2) {
      continue;
    }
    const MedianOfOthers waits(turns, &Turn::wait);
    const MedianOfOthers exposed(turns, [](const Turn& turn) { return turn.exposed.value_or(0); });
    for (const Turn& turn : turns) {
      // Waiting that hides behind compute costs nothing.
      const double late = waits.above(turn.wait);
      lateness[turn.process].add(turn.exposed ? std::min(late, exposed.above(*turn.exposed)) : late,
                                 turn.length);
    }
  }
  std::erase_if(lateness, [](const auto& entry) { return entry.second.count < 2; });
  return lateness;
}

// Among many ranks one is late by chance, and few periods hide how much they vary.
double needed_standard_errors(double ranks, double periods) {
  const double normal = std::sqrt(2 * std::log(ranks)) + 2;
  return normal * (1 + (normal * normal + 1) / (4 * (periods - 1) * std::max(ranks - 1, 1.0)));
}

template <typename Item, typename Figure>
Item median_by(std::vector<Item> items, Figure figure) {
  const auto middle = items.begin() + (std::ssize(items) - 1) / 2;
  std::ranges::nth_element(items, middle, {}, figure);
  return *middle;
}

void judge_team(const std::vector<std::size_t>& team, const std::map<std::size_t, Lateness>& all,
                bool is_by_step, std::map<std::size_t, Straggler>& found) {
  const auto variance_of = [&](std::size_t process) { return all.at(process).variance(); };
  const double usual_variance = variance_of(median_by(team, variance_of));
  const std::size_t peer = median_by(
      team, [&](std::size_t process) { return std::pair(all.at(process).mean(), process); });
  for (const std::size_t process : team) {
    const Lateness& own = all.at(process);
    const auto periods = static_cast<double>(own.count);
    const double standard_error = std::sqrt(std::max(own.variance(), usual_variance) / periods);
    const auto cost = static_cast<std::int64_t>(std::clamp(own.total, 0.0, 9e18));
    if (process != peer &&
        cost >= std::max(min_straggler_cost, own.length / 100 * min_straggler_percent) &&
        own.mean() >
            needed_standard_errors(static_cast<double>(team.size()), periods) * standard_error) {
      found.try_emplace(process, Straggler{process, peer, cost, own.length, is_by_step, own.count,
                                           own.late_count});
    }
  }
}

// False if there is too little to judge.
bool judge(const Rounds& rounds, const Waits& waits, bool is_by_step,
           std::map<std::size_t, Straggler>& found) {
  const std::map<std::size_t, Lateness> lateness = lateness_in(rounds);
  std::map<std::size_t, std::vector<std::size_t>> teams;
  for (const auto& [process, own] : lateness) {
    teams[waits.processes[process].team].push_back(process);
  }
  for (const auto& [root, team] : teams) {
    judge_team(team, lateness, is_by_step, found);
  }
  return !teams.empty();
}

}  // namespace

std::vector<Straggler> find_stragglers(const Waits& waits, const std::vector<Course>& courses) {
  std::map<std::size_t, Straggler> found;
  if (judge(rounds_of_steps(waits, courses, Pace::slow), waits, true, found)) {
    // A few slow steps vary so much that they can hide a steady straggler.
    judge(rounds_of_steps(waits, courses, Pace::steady), waits, true, found);
  } else {
    judge(rounds_of_shares(waits), waits, false, found);
  }
  std::vector<Straggler> stragglers;
  stragglers.reserve(found.size());
  for (const auto& [process, straggler] : found) {
    stragglers.push_back(straggler);
  }
  std::ranges::stable_sort(stragglers, std::greater(), &Straggler::cost);
  return stragglers;
}

}  // namespace tracebay::analysis
