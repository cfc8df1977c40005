// Reads a process's pool from outside, whether that runs, hangs, is stopped or is dead.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/format/format.hpp"
#include "core/trace/input/capture/input_file.hpp"
#include "core/trace/input/capture/sequence_set.hpp"

namespace tracebay::capture {

struct PoolChunk {
  ChunkHeader header;
  std::string entries;
};

class PoolFile {
public:
  // It reads as empty if there is no such file, or if it is damaged.
  explicit PoolFile(const std::string& path);

  [[nodiscard]] bool exists() const { return file_ != nullptr; }
  // Its process holds a lock for as long as it lives. Without locks, it is neither.
  [[nodiscard]] bool is_alive() const { return file_ && file_->is_locked() == true; }
  [[nodiscard]] bool is_dead() const { return file_ && file_->is_locked() == false; }
  // Also if it has just shown a sign of life on a file system whose locks may not reach this far.
  [[nodiscard]] bool may_live() const;
  // Why its last records may be lost, or "".
  [[nodiscard]] const std::string& damage() const { return damage_; }

  // All zero if it has no board.
  [[nodiscard]] BoardHead head() const;
  // Wakes the process, if it is on this machine.
  void ring() const;

  // Gives the chunks whose sequence numbers are not in `seen`, by those numbers.
  std::map<std::uint64_t, PoolChunk> read_slots(const SequenceSet& seen);
  // These two are made from the header and the board. Read the board after all other chunks, or a
  // span that ends meanwhile would be there twice.
  [[nodiscard]] std::optional<PoolChunk> read_losses(std::size_t source_count) const;
  [[nodiscard]] std::vector<PoolChunk> read_board() const;

private:
  [[nodiscard]] bool has_board() const { return file_ && header_.version >= 2; }
  bool read_slot(std::uint64_t at, std::uint64_t room, const SequenceSet& seen,
                 std::map<std::uint64_t, PoolChunk>& chunks) const;

  std::unique_ptr<InputFile> file_;
  PoolHeader header_{};
  std::string damage_;
};

// Chunks that were made by a reader have sequences from here on.
inline constexpr std::uint64_t first_made_sequence = std::uint64_t{1} << 62U;

// Makes a chunk that holds only a notice of the host's.
PoolChunk notice_chunk(const std::string& text);

}  // namespace tracebay::capture
