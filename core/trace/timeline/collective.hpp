// What an event's name and arguments say about a collective.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/trace/timeline/event.hpp"

namespace tracebay::timeline {

enum class Operation : std::uint8_t {
  all_reduce,
  all_gather,
  reduce_scatter,
  barrier,
  all_to_all,
  broadcast,
  reduce,
  gather,
  scatter,
  send_receive,
  other,
};

// No rank can end one of these before all have started it.
constexpr bool synchronises(Operation operation) { return operation <= Operation::barrier; }

// Each rank needs something of the others, so all but the last to come have to wait.
constexpr bool makes_ranks_wait(Operation operation) { return operation <= Operation::all_to_all; }

constexpr bool involves_all_ranks(Operation operation) { return operation <= Operation::scatter; }

std::string_view operation_name(Operation operation);

// From any spelling, such as "_allgather_base" or "ncclDevKernel_AllGather_RING_LL".
Operation operation_in(std::string_view name);

// A range that is itself a collective, because the host carries it out.
bool is_host_collective(const Event& event);

// An operator or a range that describes the collective that it launches.
bool describes_collective(const Event& event);

struct CollectiveArgs {
  Operation operation = Operation::other;
  std::string communicator;  // Equal on all its ranks. Empty if it is not known.
  std::optional<std::int64_t> sequence;
  std::optional<std::int64_t> bytes;
  bool bytes_are_a_share = false;  // They are one rank's part of the whole buffer.
  std::optional<std::int64_t> group_size;
};

// Of a kernel, or of the operator or range that launched it.
CollectiveArgs collective_args(const Event& event);

// Whether collective_args reads arguments of this key, besides "bytes" and the inputs' shapes.
bool is_collective_key(std::string_view key);

// The size of an element of a type, as PyTorch spells it.
std::optional<int> element_size(std::string_view type);

}  // namespace tracebay::timeline
