// What the process has loaded and allocated. The SDK tells of each only once, so this is kept with
// or without a session. Any thread may call these.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "api.hpp"

namespace tracebay::rocm::inventory {

struct Kernel {
  std::string symbol;
  std::uint32_t registers = 0;
};

void load(const api::KernelSymbol& symbol);
// Its records may be yet to come, so it is not forgotten at once.
void unload(std::uint64_t kernel);
std::optional<Kernel> find_kernel(std::uint64_t kernel);

struct Block {
  std::uint64_t agent;
  std::uint64_t bytes;
  std::int64_t in_use;  // On that agent, after the change.
};

Block allocate(const api::Allocation& allocation);
// Nothing if it was allocated before the SDK started.
std::optional<Block> release(std::uint64_t address);

}  // namespace tracebay::rocm::inventory
