// Where producers swap full chunks for empty ones, and the writer does the reverse.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "core/host/writer/chunk.hpp"

namespace tracebay::capture {

class ChunkPool {
public:
  using Clock = std::chrono::steady_clock;

  // A writer that finishes nothing for this long has stalled, and nobody waits for it any more.
  static constexpr std::chrono::seconds patience{3};

  // With `never_waits`, a producer that finds no chunk gets none, once the pool is there.
  ChunkPool(std::size_t slot_size, bool never_waits)
      : slot_size_(slot_size), never_waits_(never_waits) {}

  // ---- Producers ----

  struct Taken {
    Chunk* chunk;  // Null if the writer has stalled, or nobody may wait for it.
    bool waited;
  };
  Taken take(std::size_t room, std::uint32_t thread);
  void submit(Chunk* chunk);
  // Ignores null, and a chunk that a once stuck thread kept from an earlier capture.
  void submit_if_own(Chunk* chunk);
  // Waits until all that was submitted so far is written. False if the writer stalled.
  bool await_written();
  void await_first_stock();
  [[nodiscard]] bool anyone_waits() const;
  // Whether it has had its first few slots and the rest. A wait before that is set-up, not a stall.
  [[nodiscard]] bool stocked() const { return stocked_; }

  // ---- The writer ----

  struct Work {
    std::vector<const Chunk*>
        chunks;   // To write, in order. Each stays queued until it is recycled.
    bool scarce;  // Few chunks are free.
    bool behind;  // Many await the writer.
    bool closing;
  };
  Work await_work(Clock::time_point deadline);
  void stock(std::span<std::byte> slots, bool is_last);
  void recycle();
  std::uint64_t next_sequence() { return ++sequence_; }
  [[nodiscard]] std::uint64_t latest_sequence() const { return sequence_; }
  void report_closed();

  // ---- The owner ----

  void wake_writer();
  // Has the writer write what is queued and end. If it stalls, shows what it has not finished.
  bool close(const std::function<void(const Chunk&)>& show_unwritten);

private:
  // Large writes cost the kernel less for each byte, and fewer wake-ups cost producers less.
  static constexpr std::size_t max_batch = 8;

  [[nodiscard]] bool scarce() const { return free_.size() <= slots_.size() / 8; }
  bool await_writer(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done);

  const std::size_t slot_size_;
  const bool never_waits_;
  std::atomic<std::uint64_t> sequence_{0};
  std::atomic<bool> stocked_{false};

  mutable std::mutex mutex_;
  std::condition_variable writer_wanted_;
  std::condition_variable writer_advanced_;
  std::deque<Chunk> slots_;
  std::vector<Chunk*> free_;  // A stack: the chunk used last is the one still in the cache.
  std::deque<Chunk*> full_;
  std::uint64_t recycled_ = 0;
  std::uint64_t progress_ = 0;
  unsigned waiting_ = 0;
  std::size_t heap_bytes_ = 0;
  bool has_first_stock_ = false;
  bool woken_ = false;
  bool stalled_ = false;
  bool closing_ = false;
  bool closed_ = false;
};

}  // namespace tracebay::capture
