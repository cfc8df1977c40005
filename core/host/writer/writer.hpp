// The thread that creates a capture's files and appends its chunks.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "core/host/writer/chunk_pool.hpp"
#include "core/host/writer/ledger.hpp"
#include "core/host/writer/pool_memory.hpp"
#include "core/host/writer/private_file.hpp"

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
  };

  Writer(ChunkPool& pool, PoolMemory& memory, Ledger& ledger)
      : pool_(pool), memory_(memory), ledger_(ledger) {}

  // The thread's body. It has no stderr, so it reports through the ledger.
  void run(const Options& options);

  // Call before the pool is closed. `keep_pool` if a thread may still write into it.
  void set_end(const ClockSample& stopped, bool keep_pool);

  // The owner has stopped waiting and has settled the accounts: write no more.
  void leak() { abandoned_ = true; }

  // Why the latest write that failed did, or "".
  [[nodiscard]] std::string failure() const { return failure_ != 0 ? reason_for(failure_) : ""; }

private:
  struct Piece {
    ChunkHeader header;
    std::span<const std::byte> entries;
  };

  struct Appended {
    std::uint64_t offset;
    Counts counts;
  };

  void open(const Options& options);
  void write_chunks(std::span<const Chunk* const> chunks);
  bool write_entries(const std::string& entries);
  int append(std::span<Piece> pieces);
  bool has_room_for(std::span<const Piece> pieces);
  void reserve_ahead();
  void finish();
  [[nodiscard]] std::string reason_for(int error) const;

  ChunkPool& pool_;
  PoolMemory& memory_;
  Ledger& ledger_;

  PrivateFile file_;
  DiskFloor floor_{file_};
  bool below_floor_ = false;
  int open_error_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t reserved_ = 0;
  std::deque<Appended> latest_;

  ClockSample stopped_{};
  bool keep_pool_ = false;
  std::atomic<bool> abandoned_ = false;
  std::atomic<int> failure_ = 0;
};

}  // namespace tracebay::capture
