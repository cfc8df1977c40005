#include "core/host/writer/writer.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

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

// This stands in the place of an errno.
constexpr int floor_reached = -1;
constexpr int larger_than_ring = -2;

void add_part(std::vector<iovec>& parts, std::string_view bytes) {
  if (!bytes.empty()) {
    parts.push_back({const_cast<char*>(bytes.data()), bytes.size()});
  }
}

std::uint64_t size_of(std::span<const SealedChunk> chunks) {
  std::uint64_t size = 0;
  for (const SealedChunk& chunk : chunks) {
    size += chunk.size();
  }
  return size;
}

}  // namespace

void Writer::run(Options options) {
  leave_descriptor_table();
  options_ = std::move(options);
  open();
  auto next_drain = ChunkPool::Clock::now() + first_drain;
  std::uint64_t copied_beats = 0;
  while (!abandoned_) {
    const ChunkPool::Work work = pool_.await_work(next_drain);
    const bool busy = !work.chunks.empty() && work.chunks[0]->room() < memory_.slot_size() / 2;
    const bool grows = (work.scarce || busy) && !work.closing && !pool_.stocked();
    if (grows) {
      pool_.stock(memory_.grow(floor_), /*is_last=*/true);
    }
    const auto now = ChunkPool::Clock::now();
    const bool due = now >= next_drain;
    if (due) {
      next_drain = now + (memory_.outlives_process() ? drain_interval : volatile_drain_interval);
    }
    if (due || (work.scarce && !grows && work.chunks.empty())) {
      options_.reclaim_idle_chunks();
    }
    // Below the floor, writing the loss totals would itself fill the disk. The last chunk has them.
    const std::string notes =
        ledger_.take_entries(due && !below_floor_ ? Ledger::Selection::new_notes_and_losses
                                                  : Ledger::Selection::new_notes);
    if (!notes.empty()) {
      turn_ring();
      write_entries(notes);
    }
    if (!work.chunks.empty()) {
      write_work(work);
    } else if (work.closing) {
      finish();
      break;
    }
    if (is_ring_) {
      options_.forget_old_strings();
    }
    if (const std::uint64_t beats = board_.beats(); std::exchange(copied_beats, beats) != beats) {
      memory_.copy_to_file(board_.used_size());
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

void Writer::open() {
  open_error_ = make_private_folder(options_.folder);
  if (open_error_ == 0) {
    floor_.min_free = options_.min_free ? *options_.min_free : default_min_free(options_.folder);
    open_error_ = begin_segment();
  }
  if (!is_ring_) {
    write_entries(ledger_.take_entries(Ledger::Selection::everything));
  }
  std::span<std::byte> slots =
      memory_.open(open_error_ == 0 ? FileName{options_.stem}.pool_path() : "", floor_);
  if (is_ring_) {  // Nobody will wait for the rest.
    slots = {slots.data(), slots.size() + memory_.grow(floor_).size()};
  }
  ledger_.mirror_losses(memory_.losses());
  board_.attach(memory_.board());
  board_.beat(false);
  pool_.stock(slots, /*is_last=*/is_ring_);
}

// It gets its name only once it has its header, so that a kill leaves no torn one.
int Writer::begin_segment() {
  const FileName name{options_.stem, is_ring_ ? segment_ + 1 : 0};
  const Counts written = ledger_.written();
  std::string bytes = sealed_file_header(
      options_.started, is_ring_ ? segment_description(options_.process_description, name.segment,
                                                       posix_ns(CLOCK_MONOTONIC), written)
                                 : options_.process_description);
  sealer_.forget_definitions();
  PrivateFile next;
  int error = next.create(options_.stem + ".tbnew");
  if (error == 0 && is_ring_) {
    const std::string notes = ledger_.take_entries(Ledger::Selection::everything);
    const SealedChunk sealed = seal_entries(notes);
    bytes.append(sealed.head).append(sealed.tail);
    ring_.make_room(size_ + bytes.size());
  }
  std::vector<iovec> parts;
  add_part(parts, bytes);
  error = error != 0 ? error : next.write_at(0, parts);
  error = error != 0 ? error : file_.take_over(next, name.path());
  if (error != 0) {
    next.remove();
    return error;
  }
  if (segment_ != 0) {
    ring_.close(FileName{options_.stem, segment_}.path(), size_);
  }
  segment_ = name.segment;
  board_.set_segment(name.segment);
  before_ = written;
  size_ = first_size_ = bytes.size();
  latest_.clear();
  return 0;
}

std::string Writer::reason_for(int error) const {
  if (open_error_ != 0) {
    return "the capture file could not be created: " + errno_text(open_error_);
  }
  if (error == floor_reached) {
    return "the disk's free space fell to " + std::to_string(floor_.min_free >> 20U) +
           " MB, which min_free_mb leaves to the job";
  }
  if (error == larger_than_ring) {
    return "a record did not fit in the ring";
  }
  return error == ENOENT ? "the capture file was deleted"
                         : "the capture file could not be written: " + errno_text(error);
}

int Writer::make_room(std::span<const SealedChunk> chunks) {
  const std::uint64_t end = size_ + size_of(chunks);
  if (!ring_.make_room(end)) {
    return failure_ = larger_than_ring;
  }
  do {
    below_floor_ = end > reserved_ && !floor_.allows(end - std::max(size_, reserved_));
  } while (below_floor_ && ring_.drop_oldest());
  return below_floor_ ? failure_ = floor_reached : 0;
}

// Writing into allocated space takes the kernel about half the time.
void Writer::reserve_ahead() {
  if (!is_ring_ && size_ >= min_reserve && size_ + min_reserve > reserved_ && failure_ == 0) {
    const std::uint64_t ahead = std::min(size_, max_reserve);
    if (floor_.allows(ahead)) {
      file_.reserve(size_, ahead);
      reserved_ = size_ + ahead;
    }
  }
}

int Writer::append(std::span<const SealedChunk> chunks) {
  std::vector<iovec> parts;
  for (const SealedChunk& chunk : chunks) {
    add_part(parts, chunk.head);
    add_part(parts, chunk.tail);
  }
  reserve_ahead();
  const int error = open_error_ != 0 ? open_error_ : file_.write_at(size_, parts);
  if (error == 0) {
    size_ += size_of(chunks);
    return 0;
  }
  failure_ = error;
  if (error == ENOENT && open_error_ == 0) {
    Counts gone = ledger_.written();
    std::ranges::transform(gone, before_, gone.begin(), std::minus());
    ledger_.move_to_loss(gone, reason_for(error));
    latest_.clear();
  } else if (open_error_ == 0) {
    file_.truncate(size_);  // Half a chunk would read as damage.
  }
  return error;
}

void Writer::turn_ring() {
  if (is_ring_ && open_error_ == 0 && (ring_.is_due(size_ - first_size_) || failure_ == ENOENT) &&
      begin_segment() == 0) {
    failure_ = 0;
  }
}

void Writer::write_work(const ChunkPool::Work& work) {
  // Packing must never be what the program waits for, or what makes it lose records.
  const Coding coding = work.behind && pool_.stocked() ? Coding::raw : Coding::packed;
  for (const Chunk* chunk : work.chunks) {
    if (options_.observe && !work.closing) {
      options_.observe(chunk->entries());
    }
  }
  if (!is_ring_) {
    return write_chunks(work.chunks, coding);
  }
  for (const Chunk* const& chunk : work.chunks) {
    turn_ring();
    ring_.advance();
    write_chunks({&chunk, 1}, coding);
  }
}

void Writer::write_chunks(std::span<const Chunk* const> chunks, Coding coding) {
  const ClockSample now = sample_clocks();
  std::vector<SealedChunk> sealed;
  for (const Chunk* chunk : chunks) {
    ChunkHeader header = chunk->header();
    header.written = now;
    sealed.push_back(sealer_.seal(header, chunk->entries(), coding));
  }
  std::uint64_t offset = size_;
  int error = make_room(sealed);
  error = error != 0 ? error : append(sealed);
  while (error == ENOSPC && ring_.drop_oldest()) {
    error = append(sealed);
  }
  if (error != 0) {
    sealer_.forget_definitions();
  }
  if (error != 0 && chunks.size() > 1) {
    for (const Chunk* const& chunk : chunks) {
      write_chunks({&chunk, 1}, coding);  // Some may still fit.
    }
    return;
  }
  const std::size_t source_count = ledger_.written().size();
  for (std::size_t index = 0; index < chunks.size() && !abandoned_; ++index) {
    Counts counts = count_records(sealed[index].index, source_count);
    if (error != 0) {
      ledger_.add_loss(counts, reason_for(error));
    } else {
      ledger_.add_written(counts);
      latest_.push_back({offset, std::move(counts)});
      offset += sealed[index].size();
    }
    if (latest_.size() > max_withdrawable_chunks) {
      latest_.pop_front();
    }
    pool_.recycle();
  }
}

SealedChunk Writer::seal_entries(const std::string& entries) {
  const ClockSample now = sample_clocks();
  return sealer_.seal(
      {.magic = chunk_magic, .sequence = pool_.next_sequence(), .opened = now, .written = now},
      entries, Coding::raw);
}

bool Writer::write_entries(const std::string& entries) {
  if (entries.empty()) {
    return true;
  }
  const SealedChunk sealed = seal_entries(entries);
  ring_.make_room(size_ + sealed.size());
  return append({&sealed, 1}) == 0;
}

void Writer::finish() {
  if (const std::string work = board_.work_entries(); write_entries(work)) {
    ledger_.add_written(count_records(Indexer().index(work), ledger_.written().size()));
  }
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
  board_.attach(nullptr);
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
