// What the collectives moved, and how long each process waited in them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "core/trace/analysis/idle/course.hpp"
#include "core/trace/collectives/matching.hpp"

namespace tracebay::analysis {

// In one part of a process's time. Waits that overlap count once.
struct Wait {
  std::int64_t time = 0;
  std::int64_t count = 0;
};

struct ProcessWaits {
  static constexpr std::size_t share_count = 20;

  std::int64_t total = 0;
  std::vector<Wait> by_step;  // As in its course.
  std::array<Wait, share_count> by_share{};
  std::size_t team = 0;  // The same for processes that collectives tie together.
  bool is_matched = false;
  bool is_matched_by_order = false;
  bool waits_on_device = false;
};

struct Waits {
  std::vector<ProcessWaits> processes;
  std::int64_t share_length = 0;  // The shares cut the time from the first collective to the last.
};

class WaitTally {
public:
  explicit WaitTally(const timeline::Info& info)
      : info_(info), hosts_(info.processes), finder_(info, hosts_) {}

  void add(const timeline::Event& slice) { finder_.add(slice); }

  // Also sets Period::wait.
  Waits finish(std::vector<Course>& courses, Summary& summary);

private:
  using Parts = std::span<const collectives::Sighting>;

  // How far a process's waits in one communicator reach.
  struct Covered {
    std::uint64_t communicator = 0;
    std::int64_t until = INT64_MIN;
  };

  CollectiveFigures& row_for(Parts parts);
  void add_collective(Parts parts, const std::vector<Course>& courses);
  void add_wait(const collectives::Sighting& part, std::int64_t time, std::size_t share,
                const Course& course);
  std::size_t team_of(std::size_t process);

  const timeline::Info& info_;
  collectives::Hosts hosts_;
  collectives::SightingFinder finder_;
  std::map<std::tuple<timeline::Operation, std::int64_t, std::int64_t>, CollectiveFigures> rows_;
  Waits waits_;
  std::vector<Covered> covered_;  // By process.
  std::int64_t first_end_ = INT64_MAX;
};

}  // namespace tracebay::analysis
