// The thread that creates a capture's files and appends its chunks.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "core/format/file_names.hpp"
#include "core/format/sealing.hpp"
#include "core/host/writer/board_keeper.hpp"
#include "core/host/writer/chunk_pool.hpp"
#include "core/host/writer/ledger.hpp"
#include "core/host/writer/pool_memory.hpp"
#include "core/host/writer/private_file.hpp"
#include "core/host/writer/ring.hpp"

namespace tracebay::capture {

class Writer {
public:
  struct Options {
    std::string folder;
    std::string stem;  // The files' path without a suffix.
    std::string process_description;
    ClockSample started;
    std::optional<std::uint64_t> min_free;
    std::function<void()> reclaim_idle_chunks;
    std::function<void()> forget_old_strings;
    std::function<void(std::string_view entries)> observe;  // Optional.
  };

  Writer(ChunkPool& pool, PoolMemory& memory, Ledger& ledger, BoardKeeper& board, const Keep& keep)
      : pool_(pool),
        memory_(memory),
        ledger_(ledger),
        board_(board),
        ring_(keep),
        is_ring_(keep.is_ring()) {}

  // The thread's body. It has no stderr, so it reports through the ledger.
  void run(Options options);

  // The number of the segment that is being written; 0 outside a ring.
  [[nodiscard]] std::uint32_t segment() const { return segment_; }

  // Call before the pool is closed. `keep_pool` if a thread may still write into it.
  void set_end(const ClockSample& stopped, bool keep_pool);

  // The owner has stopped waiting and has settled the accounts: write no more.
  void leak() { abandoned_ = true; }

  // Why the latest write that failed did, or "".
  [[nodiscard]] std::string failure() const { return failure_ != 0 ? reason_for(failure_) : ""; }

private:
  struct Appended {
    std::uint64_t offset;
    Counts counts;
  };

  void open();
  int begin_segment();
  void turn_ring();
  void write_work(const ChunkPool::Work& work);
  void write_chunks(std::span<const Chunk* const> chunks, Coding coding);
  SealedChunk seal_entries(const std::string& entries);
  bool write_entries(const std::string& entries);
  int append(std::span<const SealedChunk> chunks);
  int make_room(std::span<const SealedChunk> chunks);
  void reserve_ahead();
  void finish();
  [[nodiscard]] std::string reason_for(int error) const;

  ChunkPool& pool_;
  PoolMemory& memory_;
  Ledger& ledger_;
  BoardKeeper& board_;
  Ring ring_;
  const bool is_ring_;
  Options options_;

  Sealer sealer_;
  std::atomic<std::uint32_t> segment_ = 0;
  Counts before_;  // The records of earlier segments.
  PrivateFile file_;
  DiskFloor floor_{file_};
  bool below_floor_ = false;
  int open_error_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t first_size_ = 0;  // When the segment was begun.
  std::uint64_t reserved_ = 0;
  std::deque<Appended> latest_;

  ClockSample stopped_{};
  bool keep_pool_ = false;
  std::atomic<bool> abandoned_ = false;
  std::atomic<int> failure_ = 0;
};

}  // namespace tracebay::capture
