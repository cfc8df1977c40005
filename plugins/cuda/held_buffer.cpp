#include "held_buffer.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <vector>

namespace tracebay::cuda {
namespace {

constexpr std::uint32_t unfinished_bit = 1U << 31U;
constexpr std::size_t record_alignment = 8;

std::uint32_t kind_at(std::span<const std::uint8_t> bytes, std::size_t offset) {
  std::uint32_t kind = 0;
  std::memcpy(&kind, &bytes[offset], sizeof kind);
  return kind;
}

// CUPTI steps neither onto nor over an unfinished record, and tells a record's size only by
// stepping. So it is given one record at a time, in a row of copies of that record's kind.
std::size_t size_of_kind(const Client& client, std::uint32_t kind) {
  constexpr std::size_t room = 2048;
  std::vector<std::uint64_t> row(room / sizeof(std::uint64_t), kind);
  auto* const start = reinterpret_cast<std::uint8_t*>(row.data());
  CUpti_Activity* record = nullptr;
  const auto step = [&] { return client.next_record(start, room, &record) == CUPTI_SUCCESS; };
  const bool has_first = step();
  return has_first && step()
             ? static_cast<std::size_t>(reinterpret_cast<std::uint8_t*>(record) - start)
             : 0;
}

}  // namespace

void visit_held_records(const Client& client, std::span<const std::uint8_t> buffer,
                        const HeldRecordVisitor& visit) {
  std::vector<std::uint8_t> copy(buffer.begin(), buffer.end());
  std::atomic_thread_fence(std::memory_order_acquire);
  std::vector<std::size_t> sizes(256);  // By kind.
  for (std::size_t offset = 0, size = 0; offset + record_alignment <= copy.size(); offset += size) {
    const std::uint32_t marked = kind_at(copy, offset);
    const std::uint32_t kind = marked & ~unfinished_bit;
    if (kind == CUPTI_ACTIVITY_KIND_INVALID || kind >= sizes.size()) {
      return;
    }
    size = sizes[kind] = sizes[kind] != 0 ? sizes[kind] : size_of_kind(client, kind);
    if (size == 0 || size > copy.size() - offset) {
      return;
    }
    if (std::ranges::equal(std::span(copy).subspan(offset, size), buffer.subspan(offset, size))) {
      std::memcpy(&copy[offset], &kind, sizeof kind);
      visit(*reinterpret_cast<const CUpti_Activity*>(&copy[offset]), offset, marked == kind);
    }
  }
}

}  // namespace tracebay::cuda
