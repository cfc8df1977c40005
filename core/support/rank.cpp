#include "core/support/rank.hpp"

#include <sys/utsname.h>

#include <array>
#include <utility>

#include "core/support/process.hpp"
#include "core/support/text.hpp"

namespace tracebay {
namespace {

// The innermost launcher comes first: torchrun runs under mpirun, and both under Slurm.
constexpr std::array<std::pair<const char*, const char*>, 5> launcher_variables{{
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    {"SLURM_PROCID", "SLURM_NTASKS"},
}};

}  // namespace

std::optional<Rank> launcher_rank() {
  std::optional<Rank> found;
  std::string_view found_by;
  for (const auto& [rank_variable, size_variable] : launcher_variables) {
    const auto rank = whole_number<std::uint32_t>(environment(rank_variable));
    if (rank && (!found || (found_by == rank_variable && !found->world_size))) {
      found = Rank{*rank, whole_number<std::uint32_t>(environment(size_variable))};
      found_by = rank_variable;
    }
  }
  return found;
}

std::string host_name() {
  if (std::string node = environment("SLURMD_NODENAME");
      !node.empty() && environment("OMPI_COMM_WORLD_RANK").empty()) {
    return node;  // Not under mpirun, which can copy the first node's name to the others.
  }
  utsname system{};
  uname(&system);
  return system.nodename;
}

}  // namespace tracebay
