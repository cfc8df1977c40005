#include "cli/record/fold.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "core/host/writer/chunk.hpp"
#include "core/host/writer/descriptions.hpp"
#include "core/support/error.hpp"
#include "core/trace/input/capture/chunk_scan.hpp"
#include "core/trace/timeline/file_io.hpp"

namespace tracebay::cli {
namespace {

using namespace capture;

// Its process locks a pool before it writes the header, and holds the lock for as long as it lives.
bool is_abandoned(const std::string& pool_path) {
  const int pool = open(pool_path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK);
  Magic magic{};
  const bool abandoned = read(pool, magic.data(), magic.size()) > 0 && magic == pool_magic &&
                         flock(pool, LOCK_EX | LOCK_NB) == 0;
  close(pool);
  return abandoned;
}

std::string sealed(ChunkHeader header, std::string_view entries) {
  header.size = static_cast<std::uint32_t>(entries.size());
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes += entries;
  header.checksum = checksum(std::string_view(bytes).substr(offsetof(ChunkHeader, sequence)));
  put(reinterpret_cast<std::byte*>(bytes.data()), header);
  return bytes;
}

std::string loss_entries(const std::vector<PoolLoss>& losses) {
  std::string entries;
  for (const PoolLoss& loss : losses) {
    const std::string_view reason(loss.reason.data(),
                                  strnlen(loss.reason.data(), loss.reason.size()));
    if (loss.count != 0) {
      entries +=
          text_entry<NoteEntry>(EntryType::note, loss.source, 0, loss_note(reason, loss.count));
    }
  }
  return entries;
}

// Gives false, with the file as it was but for a torn last chunk, if it cannot be done.
bool append_pool(const std::string& path) {
  const InputFile input(path);
  FileHeader header{};
  if (!input.read(0, header) || header.magic != file_magic || header.version != format_version) {
    return false;
  }
  std::string chunks;
  std::uint64_t last_sequence = 0;
  SequenceSet seen;
  const ScanResult scan = scan_chunks(
      input, padded(sizeof header + header.info_size), seen, [&](const FoundChunk& found) {
        last_sequence = std::max(last_sequence, found.header.sequence);
        chunks += found.offset == 0 ? sealed(found.header, found.entries) : "";
      });
  if (const std::string losses = loss_entries(scan.losses); !losses.empty()) {
    chunks += sealed({.magic = chunk_magic, .sequence = last_sequence + 1}, losses);
  }
  // Truncating also gives back the space that the writer had reserved.
  const auto sound_size = static_cast<off_t>(scan.sound_size);
  if (!scan.damage.empty() || truncate(path.c_str(), sound_size) != 0) {
    return false;
  }
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  bool written = true;
  try {
    timeline::write_at(file, scan.sound_size, chunks, path);
  } catch (const Error&) {
    written = false;
    [[maybe_unused]] const int restored = ftruncate(file, sound_size);
  }
  return close(file) == 0 && written;
}

}  // namespace

void fold_pool(const std::string& capture_path) {
  const std::string pool_path = pool_path_of(capture_path);
  if (is_abandoned(pool_path) && append_pool(capture_path)) {
    unlink(pool_path.c_str());
  }
}

}  // namespace tracebay::cli
