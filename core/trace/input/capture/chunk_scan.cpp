#include "core/trace/input/capture/chunk_scan.hpp"

#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay::capture {
namespace {

constexpr std::size_t search_block_size = std::size_t{4} << 10;
constexpr std::size_t unchecked_prefix = offsetof(ChunkHeader, sequence);
// Checksumming false chunks may cost this many times the file's size.
constexpr std::uint64_t wasted_work_ratio = 16;

struct PoolChunk {
  ChunkHeader header;
  ChunkBuffer entries;
};

class Scanner {
public:
  Scanner(const InputFile& file, std::uint64_t offset, SequenceSet& seen,
          const std::function<void(const FoundChunk&)>& visit)
      : file_(file), offset_(offset), seen_(seen), visit_(visit) {}

  ScanResult run() {
    scan_file();
    read_pool();
    // A chunk that has left a live pool in the meantime is in the file by now.
    scan_file();
    for (auto& [sequence, chunk] : pool_) {
      if (!seen_.contains(sequence)) {
        visit_({chunk.header, 0, {chunk.entries.reserve(0), chunk.header.size}});
      }
    }
    report_tail();
    result_.sound_size = offset_;
    return std::move(result_);
  }

private:
  // Leaves offset_ after the last sound chunk.
  void scan_file() {
    size_ = file_.size();
    for (std::uint64_t at = offset_; at < size_;) {
      const std::optional<FoundChunk> chunk = read_chunk(at);
      if (!chunk) {
        at = find_magic(at + 1);
        continue;
      }
      if (at != offset_) {
        report_gap(at, " damaged bytes were skipped");
      }
      if (seen_.insert(chunk->header.sequence)) {
        visit_(*chunk);
      }
      offset_ = at = chunk->offset + chunk->header.size;
    }
  }

  std::optional<FoundChunk> read_chunk(std::uint64_t at) {
    ChunkHeader header{};
    chunks_.read(at, sizeof header).copy(reinterpret_cast<char*>(&header), sizeof header);
    if (header.magic != chunk_magic || header.size > max_chunk_size ||
        at + sizeof header + header.size > size_ || wasted_ / wasted_work_ratio > size_) {
      return std::nullopt;
    }
    const std::string_view whole = chunks_.read(at, sizeof header + header.size);
    if (whole.size() != sizeof header + header.size ||
        checksum(whole.substr(unchecked_prefix)) != header.checksum) {
      wasted_ += header.size;
      return std::nullopt;
    }
    return FoundChunk{header, at + sizeof header, whole.substr(sizeof header)};
  }

  // At any byte, since damage can also remove or insert some.
  std::uint64_t find_magic(std::uint64_t from) {
    const std::string_view magic(chunk_magic.data(), chunk_magic.size());
    char* block = buffer_.reserve(search_block_size);
    for (; from < size_; from += search_block_size - magic.size()) {
      const std::string_view bytes(block, file_.read(from, block, search_block_size));
      if (const std::size_t found = bytes.find(magic); found != std::string_view::npos) {
        return from + found;
      }
    }
    return size_;
  }

  void report_gap(std::uint64_t end, const char* what) {
    result_.damage.push_back({offset_, std::to_string(end - offset_) + what});
  }

  void report_tail() {
    if (offset_ >= size_) {
      return;
    }
    ChunkHeader header{};
    const std::size_t length = file_.read(offset_, &header, sizeof header);
    const bool cut = length < sizeof header ||
                     (header.magic == chunk_magic && offset_ + sizeof header + header.size > size_);
    // A write that was interrupted, or is under way, loses nothing while the pool has its chunk.
    const bool recovered =
        length < sizeof header ? !pool_.empty() : pool_.contains(header.sequence);
    if (!cut) {
      report_gap(size_, " damaged bytes were skipped");
    } else if (!recovered) {
      report_gap(size_, " bytes were skipped, since the file is cut short");
    }
  }

  void read_pool() {
    const std::string path = pool_path_of(file_.path());
    try {
      if (access(path.c_str(), F_OK) == 0) {
        read_slots(InputFile(path));
      }
    } catch (const Error& error) {
      // A session that stops just now removes its pool.
      if (access(path.c_str(), F_OK) == 0) {
        result_.damage.push_back({offset_, error.what()});
      }
    }
  }

  void read_slots(const InputFile& pool) {
    PoolHeader header{};
    const bool whole = pool.read(0, header);
    if (header.magic == Magic{}) {
      return;  // Created, but not yet in use.
    }
    if (!whole || header.magic != pool_magic || header.version != format_version ||
        header.slot_size < sizeof(ChunkHeader)) {
      throw Error("the header of " + pool.path() + " is damaged, so the last records may be lost");
    }
    result_.losses.assign(header.losses.begin(), header.losses.end());
    const std::uint64_t pool_size = pool.size();
    bool sound = true;
    for (std::uint64_t slot = 0; slot < header.slot_count; ++slot) {
      const std::uint64_t at = header.first_slot + slot * header.slot_size;
      if (at + sizeof(ChunkHeader) > pool_size) {
        break;  // The pool grows after its header is written.
      }
      const std::uint64_t room = std::min<std::uint64_t>(header.slot_size, pool_size - at);
      sound = read_slot(pool, at, std::min(room, max_chunk_size)) && sound;
    }
    if (!sound) {
      throw Error("a part of " + pool.path() + " is damaged, so the last records may be lost");
    }
  }

  bool read_slot(const InputFile& pool, std::uint64_t at, std::uint64_t room) {
    ChunkHeader first{};
    if (!pool.read(at, first)) {
      return false;
    }
    if (first.sequence == 0 || seen_.contains(first.sequence)) {
      return true;
    }
    // A live slot can be reused at any moment. Its sequence brackets the rest of the copy.
    PoolChunk chunk{};
    pool.read(at, chunk.header);
    const std::size_t size = chunk.header.size;
    const bool sound = chunk.header.magic == chunk_magic && sizeof first + size <= room &&
                       pool.read(at + sizeof first, chunk.entries.reserve(size), size) == size;
    ChunkHeader last{};
    pool.read(at, last);
    if (last.sequence != first.sequence) {
      return true;
    }
    if (sound) {
      pool_.try_emplace(first.sequence, std::move(chunk));
    }
    return sound;
  }

  const InputFile& file_;
  std::uint64_t offset_;
  SequenceSet& seen_;
  const std::function<void(const FoundChunk&)>& visit_;
  std::uint64_t size_ = 0;
  std::uint64_t wasted_ = 0;
  ReadAhead chunks_{file_};
  ChunkBuffer buffer_;
  std::map<std::uint64_t, PoolChunk> pool_;
  ScanResult result_;
};

}  // namespace

ScanResult scan_chunks(const InputFile& file, std::uint64_t offset, SequenceSet& seen,
                       const std::function<void(const FoundChunk&)>& visit) {
  return Scanner(file, offset, seen, visit).run();
}

std::string pool_path_of(std::string_view capture_path) {
  return capture_path.ends_with(file_suffix)
             ? concat(capture_path.substr(0, capture_path.size() - file_suffix.size()), pool_suffix)
             : "";
}

std::uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace tracebay::capture
