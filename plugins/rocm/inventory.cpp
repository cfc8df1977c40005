#include "inventory.hpp"

#include <deque>
#include <map>
#include <string_view>
#include <tracebay/sdk/fork_safe.hpp>
#include <unordered_map>

namespace tracebay::rocm::inventory {
namespace {

constexpr std::size_t most_unloaded = 65536;

struct Kernels {
  std::unordered_map<std::uint64_t, Kernel> by_id;
  std::deque<std::uint64_t> unloaded;
};

struct Memory {
  std::unordered_map<std::uint64_t, Block> by_address;
  std::map<std::uint64_t, std::int64_t> in_use;  // By agent.
};

}  // namespace

void load(const api::KernelSymbol& symbol) {
  // The symbol is that of the kernel's descriptor.
  constexpr std::string_view suffix = ".kd";
  std::string_view name = symbol.name != nullptr ? symbol.name : "";
  name.remove_suffix(name.ends_with(suffix) ? suffix.size() : 0);
  const sdk::ForkSafe<Kernels> kernels;
  kernels->by_id[symbol.kernel] = {std::string(name),
                                   symbol.vector_registers + symbol.accumulation_registers};
}

void unload(std::uint64_t kernel) {
  const sdk::ForkSafe<Kernels> kernels;
  kernels->unloaded.push_back(kernel);
  if (kernels->unloaded.size() > most_unloaded) {
    kernels->by_id.erase(kernels->unloaded.front());
    kernels->unloaded.pop_front();
  }
}

std::optional<Kernel> find_kernel(std::uint64_t kernel) {
  const sdk::ForkSafe<Kernels> kernels;
  const auto found = kernels->by_id.find(kernel);
  return found != kernels->by_id.end() ? std::optional(found->second) : std::nullopt;
}

Block allocate(const api::Allocation& allocation) {
  release(allocation.address);  // If the SDK did not tell of it.
  const sdk::ForkSafe<Memory> memory;
  return memory->by_address[allocation.address] = {
             allocation.agent, allocation.bytes,
             memory->in_use[allocation.agent] += static_cast<std::int64_t>(allocation.bytes)};
}

std::optional<Block> release(std::uint64_t address) {
  const sdk::ForkSafe<Memory> memory;
  const auto found = memory->by_address.extract(address);
  if (!found) {
    return std::nullopt;
  }
  Block block = found.mapped();
  block.in_use = memory->in_use[block.agent] -= static_cast<std::int64_t>(block.bytes);
  return block;
}

}  // namespace tracebay::rocm::inventory
