#include "core/trace/timeline/status.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "core/support/text.hpp"

namespace tracebay::timeline {
namespace {

// The ranges of PyTorch's process groups, of NCCL, and of wrappers around MPI. In lower case.
constexpr auto collective_ranges = std::to_array<std::string_view>(
    {"gloo:*", "nccl*", "xccl:*", "ucc:*", "mpi:*", "c10d::*", "mpi_bcast*", "mpi_reduce*",
     "mpi_gather*", "mpi_scatter*", "*barrier*", "*allreduce*", "*all_reduce*", "*allgather*",
     "*all_gather*", "*alltoall*", "*all_to_all*", "*reducescatter*", "*reduce_scatter*"});

bool is_collective_range(const std::string& name) {
  return std::ranges::any_of(collective_ranges, [lower = trimmed_lower(name)](auto pattern) {
    return matches(lower, pattern);
  });
}

}  // namespace

std::string Obstacle::text() const {
  return kind == Kind::work ? concat(span.name, " has not finished on ", place)
                            : concat(place, " has been in ", span.name);
}

std::optional<Obstacle> find_obstacle(const ProcessStatus& status, std::int64_t min_age,
                                      const KernelKinds& kernel_kinds) {
  std::optional<Obstacle> best;
  const auto consider = [&](Obstacle::Kind kind, const OpenSpan& span, const std::string& place) {
    if (span.age >= min_age &&
        (!best || std::tie(kind, span.age) > std::tie(best->kind, best->span.age))) {
      best = {kind, span, place};
    }
  };
  for (const StreamStatus& stream : status.streams) {
    const bool is_collective = kernel_kinds.of(stream.work.name) == Kind::communication;
    consider(is_collective ? Obstacle::Kind::collective : Obstacle::Kind::work, stream.work,
             stream.name);
  }
  for (const ThreadStatus& thread : status.threads) {
    const std::string place = "thread " + std::to_string(thread.tid);
    if (thread.call) {
      consider(Obstacle::Kind::call, *thread.call, place);
    }
    for (const OpenSpan& range : thread.ranges) {
      if (is_collective_range(range.name)) {
        consider(Obstacle::Kind::collective, range, place);
      }
    }
  }
  return best;
}

}  // namespace tracebay::timeline
