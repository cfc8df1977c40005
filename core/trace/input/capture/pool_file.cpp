#include "core/trace/input/capture/pool_file.hpp"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <tracebay/types.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "core/format/work_entry.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay::capture {
namespace {

using Json = nlohmann::ordered_json;

enum MadeChunk : std::uint64_t { losses, notice, state, first_desk };

PoolChunk made_chunk(std::uint64_t number, std::string entries, std::uint32_t thread = 0) {
  return {{.magic = chunk_magic,
           .sequence = first_made_sequence + number,
           .size = static_cast<std::uint32_t>(entries.size()),
           .thread = thread},
          std::move(entries)};
}

std::string note_entry(std::uint16_t source, const Json& note) {
  return text_entry<NoteEntry>(EntryType::note, source, 0, note.dump());
}

std::string alive_entry(const BoardHead& head, bool running) {
  const ClockSample& clock = head.alive[head.beats % 2];
  Json note{{"type", "alive"},
            {"clock", {clock.ticks, clock.monotonic_raw, clock.monotonic, clock.realtime}},
            {"running", running},
            {"paused", head.paused != 0},
            {"unseen_threads", head.unseen_threads}};
  if (head.step != 0) {
    note["step"] = head.step - 1;
  }
  return note_entry(0, note);
}

// A thread takes no lock to change its desk, so only what two readings agree on is trusted.
std::string open_spans(const Desk& desk, const Desk& again, std::uint64_t calls_from) {
  const auto* const bytes = reinterpret_cast<const char*>(desk.entries.data());
  const std::size_t size = std::min<std::size_t>({desk.size, again.size, desk.entries.size()});
  const auto same =
      std::mismatch(desk.entries.begin(), desk.entries.begin() + size, again.entries.begin())
          .first -
      desk.entries.begin();
  EntryCursor cursor({bytes, static_cast<std::size_t>(same)});
  std::string entries;
  while (const Entry entry = cursor.next()) {
    if (entry.type() == EntryType::annotation && entry.as<AnnotationEntry>() != nullptr) {
      AnnotationEntry span = *entry.as<AnnotationEntry>();
      if (span.kind == TRACEBAY_KIND_RUNTIME && span.start < calls_from) {
        continue;
      }
      const auto* ended = std::ranges::find(again.ended, span.id, &Desk::Ended::id);
      span.end = span.id != 0 && ended != again.ended.end() ? ended->ticks : 0;
      // The innermost first, as they would have ended.
      entries.insert(0, concat(bytes_of(span), entry.after<AnnotationEntry>()));
    }
  }
  return entries;
}

}  // namespace

PoolFile::PoolFile(const std::string& path) {
  if (access(path.c_str(), F_OK) != 0) {
    return;
  }
  try {
    auto file = std::make_unique<InputFile>(path);
    const bool whole = file->read(0, header_);
    if (header_.magic == Magic{}) {
      return;  // Created, but not yet in use.
    }
    if (!whole || header_.magic != pool_magic || header_.version == 0 ||
        header_.version > format_version || header_.slot_size < sizeof(ChunkHeader)) {
      throw Error("the header of " + path + " is damaged, so the last records may be lost");
    }
    file_ = std::move(file);
  } catch (const Error& error) {
    // A session that stops just now removes its pool.
    damage_ = access(path.c_str(), F_OK) == 0 ? error.what() : "";
  }
}

BoardHead PoolFile::head() const {
  BoardHead head{};
  return has_board() && file_->read(board_offset, head) ? head : BoardHead{};
}

bool PoolFile::may_live() const {
  if (is_alive() || header_.slot_count != 0) {
    return file_ && !is_dead();
  }
  const BoardHead latest = head();
  const std::chrono::nanoseconds seen(latest.alive[latest.beats % 2].realtime % (INT64_MAX / 2));
  return std::chrono::system_clock::now().time_since_epoch() - seen < std::chrono::seconds(5);
}

void PoolFile::ring() const {
  constexpr std::size_t bell_at = board_offset + offsetof(BoardHead, bell);
  void* memory = has_board()
                     ? mmap(nullptr, bell_at + 4, PROT_READ, MAP_SHARED, file_->descriptor(), 0)
                     : MAP_FAILED;
  if (memory != MAP_FAILED) {
    syscall(SYS_futex, static_cast<char*>(memory) + bell_at, FUTEX_WAKE, 1);
    munmap(memory, bell_at + 4);
  }
}

std::map<std::uint64_t, PoolChunk> PoolFile::read_slots(const SequenceSet& seen) {
  std::map<std::uint64_t, PoolChunk> chunks;
  if (!file_) {
    return chunks;
  }
  file_->read(offsetof(PoolHeader, slot_count), header_.slot_count);  // It may have grown.
  const std::uint64_t size = file_->size();
  for (std::uint64_t slot = 0; slot < header_.slot_count; ++slot) {
    const std::uint64_t at = header_.first_slot + slot * header_.slot_size;
    if (at + sizeof(ChunkHeader) > size) {
      break;
    }
    if (!read_slot(at, std::min<std::uint64_t>({header_.slot_size, size - at, max_chunk_size}),
                   seen, chunks)) {
      damage_ = "a part of " + file_->path() + " is damaged, so the last records may be lost";
    }
  }
  return chunks;
}

bool PoolFile::read_slot(std::uint64_t at, std::uint64_t room, const SequenceSet& seen,
                         std::map<std::uint64_t, PoolChunk>& chunks) const {
  ChunkHeader first{};
  if (!file_->read(at, first)) {
    return false;
  }
  if (first.sequence == 0 || seen.contains(first.sequence)) {
    return true;
  }
  // A live slot can be reused at any moment. Its sequence brackets the rest of the copy.
  PoolChunk chunk{};
  file_->read(at, chunk.header);
  const std::size_t size = chunk.header.size;
  bool sound = chunk.header.magic == chunk_magic && sizeof first + size <= room;
  chunk.entries.resize(sound ? size : 0);
  sound = sound && file_->read(at + sizeof first, chunk.entries.data(), size) == size;
  ChunkHeader last{};
  file_->read(at, last);
  if (last.sequence != first.sequence) {
    return true;
  }
  if (sound) {
    chunk.header.written = {};
    chunks.try_emplace(first.sequence, std::move(chunk));
  }
  return sound;
}

std::optional<PoolChunk> PoolFile::read_losses(std::size_t source_count) const {
  PoolHeader header{};
  if (!file_ || !file_->read(0, header)) {
    return std::nullopt;
  }
  std::string entries;
  for (const PoolLoss& loss : header.losses) {
    if (loss.count != 0 && loss.source < source_count) {
      entries += note_entry(
          loss.source,
          {{"type", "loss"}, {"reason", valid_utf8(text_in(loss.reason))}, {"count", loss.count}});
    }
  }
  return entries.empty() ? std::nullopt : std::optional(made_chunk(losses, std::move(entries)));
}

std::vector<PoolChunk> PoolFile::read_board() const {
  if (!has_board()) {
    return {};
  }
  std::vector<Board> readings(2);
  for (Board& reading : readings) {
    file_->read(board_offset, reading);  // A copy of the board has only the desks in use.
  }
  const Board& board = readings[0];
  const Board& again = readings[1];
  std::string entries = alive_entry(again.head, is_alive());
  for (std::size_t index = 0; index < board.work.size(); ++index) {
    if (board.work[index].since != 0 &&
        bytes_of(board.work[index]) == bytes_of(again.work[index])) {
      entries += work_entry(board.work[index]);
    }
  }
  std::vector<PoolChunk> chunks{made_chunk(state, std::move(entries))};
  for (std::size_t index = 0; index < board.desks.size(); ++index) {
    const Desk& desk = board.desks[index];
    if (desk.thread != 0 && desk.thread == again.desks[index].thread) {
      if (std::string spans = open_spans(desk, again.desks[index], again.head.calls_from);
          !spans.empty()) {
        chunks.push_back(made_chunk(first_desk + index, std::move(spans), desk.thread));
      }
    }
  }
  return chunks;
}

PoolChunk notice_chunk(const std::string& text) {
  return made_chunk(notice, note_entry(0, {{"type", "notice"}, {"text", valid_utf8(text)}}));
}

}  // namespace tracebay::capture
