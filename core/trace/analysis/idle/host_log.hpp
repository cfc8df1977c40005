// What the host's threads did that can explain an idle device.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "core/trace/analysis/idle/course.hpp"
#include "core/trace/analysis/process_index.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::analysis {

// A wait is a call that waits for the device.
enum Doing : std::uint8_t { loading, collecting, tracing, calling, waiting, nothing };

struct HostSlice {
  std::int64_t start;
  std::int64_t end;
  std::uint32_t process;
  std::uint32_t thread;
  Doing doing;

  bool operator<(const HostSlice& other) const {
    return std::tie(process, start, other.end) < std::tie(other.process, other.start, end);
  }
};

struct HostThread {
  std::uint32_t process = 0;
  std::int64_t id = -1;
  std::int64_t launches = 0;
  bool is_autograds = false;
  std::uint32_t works_for = no_index;
};

class HostLog {
public:
  explicit HostLog(const ProcessIndex& processes);

  // Takes any slice of a thread.
  void add(const timeline::Event& slice);
  std::uint32_t thread_of(const timeline::Event& slice);
  void finish();

  // Takes launches in rising order. For one that is not in the trace, gives a thread that does
  // nothing.
  std::uint32_t launcher_of(std::uint64_t launch, std::uint32_t process);

  [[nodiscard]] const std::vector<HostThread>& threads() const { return threads_; }
  timeline::Sorter<HostSlice>& slices() { return slices_; }

private:
  // Launches of one thread, whose numbers follow each other.
  struct Launches {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    std::uint32_t thread = no_index;

    bool operator<(const Launches& other) const { return first < other.first; }
  };

  Doing doing_in(const timeline::Event& slice);

  const ProcessIndex& processes_;
  std::vector<HostThread> threads_;  // First one for each process, which stands for no thread.
  std::map<std::pair<std::uint32_t, std::int64_t>, std::uint32_t> thread_numbers_;
  std::vector<std::pair<std::int64_t, std::int64_t>> autograd_rows_;  // Pids and tids, in order.
  std::uint32_t latest_thread_ = 0;
  std::vector<std::optional<bool>> loader_names_;  // By symbol.
  std::vector<std::optional<bool>> wait_names_;
  timeline::Sorter<HostSlice> slices_;
  timeline::Sorter<Launches> launches_;
  Launches latest_launches_;
};

}  // namespace tracebay::analysis
