#include "core/host/writer/writer.hpp"

#include <algorithm>
#include <cerrno>

#include "core/host/writer/checksum.hpp"
#include "core/host/writer/descriptions.hpp"
#include "core/support/error.hpp"
#include "core/support/folders.hpp"

namespace tracebay::capture {
namespace {

using std::chrono::milliseconds;

// The first comes early, so that even a short-lived process leaves well-spaced clock samples.
constexpr milliseconds first_drain{10};
constexpr milliseconds drain_interval{500};
constexpr milliseconds volatile_drain_interval{100};

constexpr std::size_t max_withdrawable_chunks = 64;

constexpr std::uint64_t min_reserve = std::uint64_t{1} << 20U;
constexpr std::uint64_t max_reserve = std::uint64_t{16} << 20U;

constexpr int floor_reached = -1;  // In place of an errno.

// Checksums what follows the header's checksum, and adds both to what will be written.
template <typename Header>
void seal(Header& header, std::span<const std::byte> body, std::vector<iovec>& parts) {
  constexpr std::size_t unsummed = offsetof(Header, checksum) + sizeof header.checksum;
  header.checksum = fastest_checksum()(reinterpret_cast<const char*>(&header) + unsummed,
                                       sizeof header - unsummed, body.data(), body.size());
  parts.push_back({&header, sizeof header});
  parts.push_back({const_cast<std::byte*>(body.data()), body.size()});
}

}  // namespace

void Writer::run(const Options& options) {
  leave_descriptor_table();
  open(options);
  auto next_drain = ChunkPool::Clock::now() + first_drain;
  while (!abandoned_) {
    const ChunkPool::Work work = pool_.await_work(next_drain);
    const bool busy = !work.chunks.empty() && work.chunks[0]->room() < memory_.slot_size() / 2;
    const bool grows = (work.scarce || busy) && !work.closing && !pool_.stocked();
    if (grows) {
      pool_.stock(memory_.grow(floor_));
    }
    const auto now = ChunkPool::Clock::now();
    const bool due = now >= next_drain;
    if (due) {
      next_drain = now + (memory_.outlives_process() ? drain_interval : volatile_drain_interval);
    }
    if (due || (work.scarce && !grows && work.chunks.empty())) {
      options.reclaim_idle_chunks();
    }
    // Below the floor, growing totals would themselves fill the disk. The end has them.
    write_entries(ledger_.take_entries(due && !below_floor_
                                           ? Ledger::Selection::new_notes_and_losses
                                           : Ledger::Selection::new_notes));
    if (!work.chunks.empty()) {
      write_chunks(work.chunks);
    } else if (work.closing) {
      finish();
      break;
    }
  }
  memory_.keep();
  file_.close();
  pool_.report_closed();
}

void Writer::set_end(const ClockSample& stopped, bool keep_pool) {
  stopped_ = stopped;
  keep_pool_ = keep_pool;
}

void Writer::open(const Options& options) {
  std::string info = options.process_description;
  info.resize(padded(info.size()), ' ');
  FileHeader header{file_magic, 0, format_version, static_cast<std::uint32_t>(info.size()),
                    options.started};
  open_error_ = make_private_folder(options.folder);
  if (open_error_ == 0) {
    open_error_ = file_.create(options.stem + std::string(file_suffix));
  }
  if (open_error_ == 0) {
    floor_.min_free = options.min_free ? *options.min_free : default_min_free(options.folder);
    std::vector<iovec> parts;
    seal(header, std::as_bytes(std::span(info)), parts);
    open_error_ = file_.write_at(0, parts);
    size_ = sizeof header + info.size();
  }
  if (open_error_ != 0) {
    file_.remove();
  }
  write_entries(ledger_.take_entries(Ledger::Selection::everything));
  const auto slots =
      memory_.open(open_error_ == 0 ? options.stem + std::string(pool_suffix) : "", floor_);
  ledger_.mirror_losses(memory_.losses());
  pool_.stock(slots);
}

std::string Writer::reason_for(int error) const {
  if (open_error_ != 0) {
    return "the capture file could not be created: " + errno_text(open_error_);
  }
  if (error == floor_reached) {
    return "the disk's free space fell to " + std::to_string(floor_.min_free >> 20U) +
           " MB, which min_free_mb leaves to the job";
  }
  return error == ENOENT ? "the capture file was deleted"
                         : "the capture file could not be written: " + errno_text(error);
}

bool Writer::has_room_for(std::span<const Piece> pieces) {
  std::uint64_t end = size_;
  for (const Piece& piece : pieces) {
    end += sizeof piece.header + piece.entries.size();
  }
  below_floor_ = end > reserved_ && !floor_.allows(end - std::max(size_, reserved_));
  failure_ = below_floor_ ? floor_reached : failure_.load();
  return !below_floor_;
}

// Writing into allocated space takes the kernel about half the time.
void Writer::reserve_ahead() {
  if (size_ >= min_reserve && size_ + min_reserve > reserved_ && failure_ == 0) {
    const std::uint64_t ahead = std::min(size_, max_reserve);
    if (floor_.allows(ahead)) {
      file_.reserve(size_, ahead);
      reserved_ = size_ + ahead;
    }
  }
}

int Writer::append(std::span<Piece> pieces) {
  const ClockSample now = sample_clocks();
  std::vector<iovec> parts;
  std::uint64_t size = 0;
  for (auto& [header, entries] : pieces) {
    header.size = static_cast<std::uint32_t>(entries.size());
    header.written = now;
    seal(header, entries, parts);
    size += sizeof header + entries.size();
  }
  reserve_ahead();
  const int error = open_error_ != 0 ? open_error_ : file_.write_at(size_, parts);
  if (error == 0) {
    size_ += size;
    return 0;
  }
  failure_ = error;
  if (error == ENOENT) {
    ledger_.move_to_loss(ledger_.written(), reason_for(error));
    latest_.clear();
  } else if (open_error_ == 0) {
    file_.truncate(size_);  // Half a chunk would read as damage.
  }
  return error;
}

void Writer::write_chunks(std::span<const Chunk* const> chunks) {
  std::vector<Piece> pieces;
  for (const Chunk* chunk : chunks) {
    pieces.push_back({chunk->header(), chunk->entries()});
  }
  std::uint64_t offset = size_;
  const int error = has_room_for(pieces) ? append(pieces) : floor_reached;
  if (error != 0 && chunks.size() > 1) {
    for (const Chunk* const& chunk : chunks) {
      write_chunks({&chunk, 1});  // Some may still fit.
    }
    return;
  }
  const std::size_t source_count = ledger_.written().size();
  for (std::size_t index = 0; index < chunks.size() && !abandoned_; ++index) {
    Counts counts = chunks[index]->count_records(source_count);
    if (error != 0) {
      ledger_.add_loss(counts, reason_for(error));
    } else {
      ledger_.add_written(counts);
      latest_.push_back({offset, std::move(counts)});
      offset += sizeof(ChunkHeader) + pieces[index].entries.size();
    }
    if (latest_.size() > max_withdrawable_chunks) {
      latest_.pop_front();
    }
    pool_.recycle();
  }
}

bool Writer::write_entries(const std::string& entries) {
  if (entries.empty()) {
    return true;
  }
  Piece piece{{.magic = chunk_magic, .sequence = pool_.next_sequence(), .opened = sample_clocks()},
              std::as_bytes(std::span(entries))};
  return append({&piece, 1}) == 0;
}

void Writer::finish() {
  // The last chunk repeats every note, in case an earlier one is damaged.
  const auto write_end = [this] {
    const std::string end =
        text_entry<NoteEntry>(EntryType::note, 0, 0, end_note(stopped_, ledger_.written()));
    return write_entries(ledger_.take_entries(Ledger::Selection::everything) + end);
  };
  bool ended = write_end();
  if (reserved_ > size_) {
    file_.truncate(size_);
  }
  if (keep_pool_) {
    return;
  }
  ledger_.mirror_losses({});
  memory_.remove();
  // Out of space, the account of what was lost matters more than the last few records.
  ended = ended || write_end();
  while (!ended && !latest_.empty() && file_.truncate(latest_.back().offset) == 0) {
    size_ = latest_.back().offset;
    ledger_.move_to_loss(latest_.back().counts, reason_for(failure_));
    latest_.pop_back();
    ended = write_end();
  }
}

}  // namespace tracebay::capture
