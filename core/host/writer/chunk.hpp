// A buffer of entries that one thread at a time fills.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/format/entries.hpp"
#include "core/host/writer/host_clock.hpp"

namespace tracebay::capture {

template <typename Struct>
std::byte* put(std::byte* at, const Struct& value) {
  std::memcpy(at, &value, sizeof value);
  return at + sizeof value;
}

// Copies all of `size` bytes, if that is at most twice `Width`.
template <std::size_t Width>
void copy_ends(std::byte* to, const void* from, std::size_t size) {
  std::memcpy(to, from, Width);
  std::memcpy(to + size - Width, static_cast<const char*>(from) + size - Width, Width);
}

// For an entry, which has at least 32 bytes.
[[gnu::always_inline]] inline void copy_entry(std::byte* to, const std::byte* from,
                                              std::size_t size) {
  if (size <= 64) {
    copy_ends<32>(to, from, size);
  } else if (size <= 128) {
    copy_ends<64>(to, from, size);
  } else {
    std::memcpy(to, from, size);
  }
}

inline void prefetch_for_writing(const std::byte* at) {
#ifdef __x86_64__
  asm("prefetchw (%0)" : : "r"(at));  // Without -mprfchw the builtin prefetches for reading.
#else
  __builtin_prefetch(at, 1);
#endif
}

// Most texts are so short that calling memcpy would cost more than the copy.
[[gnu::always_inline]] inline std::byte* put_padded(std::byte* at, std::string_view text) {
  const char* from = text.data();
  const std::size_t size = text.size();
  if (size == 0) {
    return at;
  }
  put(at + padded(size) - 8, std::uint64_t{0});
  if (size > 32) {
    std::memcpy(at, from, size);
  } else if (size >= 16) {
    copy_ends<16>(at, from, size);
  } else if (size >= 8) {
    copy_ends<8>(at, from, size);
  } else if (size >= 4) {
    copy_ends<4>(at, from, size);
  } else {
    copy_ends<1>(at, from, size);
    put(at + (size / 2), from[size / 2]);
  }
  return at + padded(size);
}

class ChunkPool;

class alignas(64) Chunk {
public:
  // In a slot of the pool.
  explicit Chunk(std::span<std::byte> slot)
      : limit_(slot.data() + slot.size()), header_(reinterpret_cast<ChunkHeader*>(slot.data())) {}

  // On the heap, for entries that no slot can hold.
  explicit Chunk(std::size_t capacity) : heap_(sizeof(ChunkHeader) + capacity) {
    limit_ = heap_.data() + heap_.size();
    header_ = reinterpret_cast<ChunkHeader*>(heap_.data());
  }

  // The sequence comes last, so that a kill in between leaves a spent slot.
  void open(const ChunkPool* owner, std::uint64_t sequence, std::uint32_t thread) {
    owner_ = owner;
    *header_ = {.magic = chunk_magic, .thread = thread, .opened = sample_clocks()};
    std::atomic_ref(header_->sequence).store(sequence, std::memory_order_release);
    cursor_ = begin();
    defined_.fill(1);  // No definition has this id, not even a forgotten one.
  }

  void mark_spent() { std::atomic_ref(header_->sequence).store(0, std::memory_order_release); }

  [[nodiscard]] const ChunkPool* owner() const { return owner_; }
  [[nodiscard]] bool on_heap() const { return !heap_.empty(); }
  [[nodiscard]] std::size_t room() const { return static_cast<std::size_t>(limit_ - cursor_); }
  [[nodiscard]] std::byte* cursor() const { return cursor_; }
  [[nodiscard]] const ChunkHeader& header() const { return *header_; }
  [[nodiscard]] std::string_view entries() const {
    return {reinterpret_cast<const char*>(begin()), static_cast<std::size_t>(cursor_ - begin())};
  }

  // From here on, what lies before `end` survives the process.
  void commit(std::byte* end) {
    cursor_ = end;
    // The writer's core read these lines last, and taking them back is slow.
    prefetch_for_writing(end + 1024);
    prefetch_for_writing(end + 1088);
    std::atomic_ref(header_->size)
        .store(static_cast<std::uint32_t>(end - begin()), std::memory_order_release);
  }

  void append(std::string_view entry) { commit(put_padded(cursor_, entry)); }

  // A direct-mapped cache: a collision only repeats a definition.
  [[nodiscard]] bool defines(std::uint32_t id) const {
    return defined_[id % defined_.size()] == id;
  }
  void mark_defined(std::uint32_t id) { defined_[id % defined_.size()] = id; }

private:
  [[nodiscard]] std::byte* begin() const { return reinterpret_cast<std::byte*>(header_ + 1); }

  std::byte* cursor_ = nullptr;
  std::byte* limit_;
  ChunkHeader* header_;
  const ChunkPool* owner_ = nullptr;
  std::vector<std::byte> heap_;
  std::array<std::uint32_t, 512> defined_{};
};

}  // namespace tracebay::capture
