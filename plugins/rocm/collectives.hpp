// RCCL's calls, as ranges that own the kernels which they launch.
#pragma once

#include <array>
#include <string_view>
#include <tracebay/sdk/context.hpp>

namespace tracebay::rocm {

// Offsets in a call's arguments.
struct Collective {
  static constexpr int none = -1;

  std::string_view name;
  int count = none;
  int type = none;
  int communicator = none;
};

inline constexpr auto collectives = std::to_array<Collective>({
    {"ncclAllGather", 16, 24, 32},
    {"ncclAllReduce", 16, 24, 32},
    {"ncclAllToAll", 16, 24, 32},
    {"ncclAllToAllv", Collective::none, 48, 56},
    {"ncclBroadcast", 16, 24, 32},
    {"ncclGather", 16, 24, 32},
    {"ncclReduce", 16, 24, 40},
    {"ncclReduceScatter", 16, 24, 32},
    {"ncclScatter", 16, 24, 32},
    {"ncclSend", 8, 16, 24},
    {"ncclRecv", 8, 16, 24},
    // It launches what the group's calls have asked for.
    {"ncclGroupEnd"},
});

// Null for any other call.
const Collective* find_collective(std::string_view name);

tracebay_span begin_collective(const sdk::Context& context, const Collective& collective,
                               const void* payload);

}  // namespace tracebay::rocm
