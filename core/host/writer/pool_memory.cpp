#include "core/host/writer/pool_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace tracebay::capture {
namespace {

constexpr std::size_t page_size = 4096;
constexpr std::size_t first_slot =
    (board_offset + sizeof(Board)) / page_size * page_size + page_size;
constexpr std::size_t initial_slots = 4;

// Large enough to spread the cost of a write and of repeated definitions; numerous enough for a
// chunk on each thread.
std::size_t slot_size_for(std::size_t budget) {
  return std::clamp<std::size_t>(std::bit_floor(budget / 128), 16U << 10U, 256U << 10U);
}

}  // namespace

PoolMemory::PoolMemory(std::size_t budget)
    : slot_size_(slot_size_for(budget)),
      slot_count_(std::max(initial_slots, (budget - first_slot) / slot_size_)) {}

std::size_t PoolMemory::size_with(std::size_t slots) const {
  return first_slot + (slots * slot_size_);
}

std::span<std::byte> PoolMemory::open(const std::string& path, const DiskFloor& floor) {
  const std::size_t size = size_with(slot_count_);
  void* memory = nullptr;
  has_file_ = !path.empty() && floor.allows(size_with(initial_slots)) && file_.create(path) == 0;
  if (has_file_) {
    file_.lock();  // Tells others that this process lives.
    memory = file_.allocate(size_with(initial_slots)) == 0 ? file_.map(size) : nullptr;
  }
  file_backed_ = memory != nullptr;
  if (!file_backed_) {
    has_file_ = has_file_ && file_.truncate(0) == 0;
    memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
      return {};
    }
  }
  madvise(memory, size, MADV_DONTFORK);
  memory_ = static_cast<std::byte*>(memory);
  *static_cast<PoolHeader*>(memory) = {pool_magic, format_version, first_slot,
                                       static_cast<std::uint32_t>(slot_size_),
                                       file_backed_ ? std::uint32_t{initial_slots} : 0};
  return {memory_ + first_slot, initial_slots * slot_size_};
}

std::span<std::byte> PoolMemory::grow(const DiskFloor& floor) {
  if (memory_ == nullptr) {
    return {};
  }
  // Short of space, a smaller pool is better than one that cannot survive a kill. It leaves the
  // capture at least as much as it takes.
  std::size_t slots = slot_count_;
  while (file_backed_ && slots > initial_slots &&
         (!floor.allows(2 * size_with(slots)) || file_.allocate(size_with(slots)) != 0)) {
    file_.truncate(size_with(initial_slots));
    slots = std::max(initial_slots, slots / 8);
  }
  if (file_backed_) {
    reinterpret_cast<PoolHeader*>(memory_)->slot_count = static_cast<std::uint32_t>(slots);
  }
  return {memory_ + size_with(initial_slots), memory_ + size_with(slots)};
}

std::span<PoolLoss> PoolMemory::losses() const {
  return memory_ != nullptr ? std::span<PoolLoss>(reinterpret_cast<PoolHeader*>(memory_)->losses)
                            : std::span<PoolLoss>();
}

Board* PoolMemory::board() const {
  return memory_ != nullptr ? reinterpret_cast<Board*>(memory_ + board_offset) : nullptr;
}

void PoolMemory::copy_to_file(std::size_t board_size) {
  if (has_file_ && !file_backed_ && memory_ != nullptr) {
    iovec part{memory_, board_offset + board_size};
    file_.write_at(0, {&part, 1});
  }
}

void PoolMemory::remove() {
  unmap();
  file_.remove();
}

void PoolMemory::unmap() {
  if (memory_ != nullptr) {
    munmap(std::exchange(memory_, nullptr), size_with(slot_count_));
  }
}

}  // namespace tracebay::capture
