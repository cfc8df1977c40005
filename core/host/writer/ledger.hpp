// What a capture knows besides its records: notes, and how many records were written and lost.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/format/chunk_index.hpp"

namespace tracebay::capture {

// Records of each source.
using Counts = std::vector<std::uint64_t>;

Counts count_records(const ChunkIndex& index, std::size_t source_count);

struct Loss {
  std::uint16_t source;
  std::string reason;
  std::uint64_t count;
};

class Ledger {
public:
  explicit Ledger(std::size_t source_count) : written_(source_count) {}

  enum class Noted { changed, unchanged, no_room };
  // Replaces the source's earlier note on the same subject.
  Noted note(std::uint16_t source, std::string subject, std::string json);

  // A note of the host's that is written once, and so ages out with the records around it.
  void post(std::string_view json);

  void add_loss(std::uint16_t source, std::string_view reason, std::uint64_t count);
  void add_loss(const Counts& counts, std::string_view reason);
  void add_written(const Counts& counts);
  // Counts records that were written, but have since been lost.
  void move_to_loss(const Counts& counts, std::string_view reason);

  // Keeps the loss totals in `table` too, until it is called again.
  void mirror_losses(std::span<PoolLoss> table);

  enum class Selection { new_notes, new_notes_and_losses, everything };
  // Encoded entries. What it returns is no longer new.
  std::string take_entries(Selection selection);

  [[nodiscard]] Counts written() const;
  [[nodiscard]] std::vector<Loss> losses() const;

private:
  struct Note {
    std::uint32_t revision;
    std::string json;
  };

  void mirror(std::size_t index);

  mutable std::mutex mutex_;
  std::map<std::pair<std::uint16_t, std::string>, Note> notes_;
  std::size_t note_bytes_ = 0;
  std::string posted_;
  std::uint32_t revision_ = 0;
  std::uint32_t taken_revision_ = 0;
  std::vector<Loss> losses_;
  bool losses_changed_ = false;
  std::span<PoolLoss> mirror_;
  Counts written_;
};

}  // namespace tracebay::capture
