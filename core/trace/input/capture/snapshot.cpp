#include "core/trace/input/capture/snapshot.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "core/format/file_names.hpp"
#include "core/format/sealing.hpp"
#include "core/support/folders.hpp"
#include "core/support/text.hpp"
#include "core/trace/input/capture/chunk_scan.hpp"
#include "core/trace/input/capture/pool_file.hpp"
#include "core/trace/timeline/file_io.hpp"

namespace tracebay::capture {
namespace {

using Slots = std::map<std::uint64_t, PoolChunk>;

class Appender {
public:
  Appender(std::string path, int flags, std::uint64_t size = 0)
      : path_(std::move(path)),
        descriptor_(open(path_.c_str(), flags | O_WRONLY | O_CLOEXEC, 0600)),
        size_(size) {
    if (descriptor_ < 0) {
      throw Error(concat("cannot write ", path_, ": ", errno_text(errno)));
    }
  }
  ~Appender() { close(descriptor_); }
  Appender(const Appender&) = delete;
  Appender& operator=(const Appender&) = delete;

  void copy(const InputFile& from, std::uint64_t size) {
    std::string block(std::size_t{256} << 10U, '\0');
    while (size_ < size) {
      const std::size_t length =
          from.read(size_, block.data(), std::min<std::uint64_t>(block.size(), size - size_));
      if (length == 0) {
        throw Error(from.path() + " has shrunk while it was read");
      }
      add(std::string_view(block).substr(0, length));
    }
  }

  void add(const PoolChunk& chunk) {
    const SealedChunk sealed = sealer_.seal(chunk.header, chunk.entries, Coding::packed);
    add(sealed.head);
    add(sealed.tail);
  }

  // The slots must have been read before the file, and `seen` holds the file's chunks.
  void add_pool(const PoolFile& pool, const Slots& slots, const SequenceSet& seen) {
    for (const auto& [sequence, chunk] : slots) {
      if (!seen.contains(sequence)) {
        add(chunk);
      }
    }
    if (const std::optional<PoolChunk> losses = pool.read_losses(SIZE_MAX)) {
      add(*losses);
    }
    for (const PoolChunk& chunk : pool.read_board()) {
      add(chunk);
    }
  }

private:
  void add(std::string_view bytes) {
    timeline::write_at(descriptor_, size_, bytes, path_);
    size_ += bytes.size();
  }

  std::string path_;
  int descriptor_;
  std::uint64_t size_;
  Sealer sealer_;
};

std::string path_in(const std::string& folder, const std::string& path) {
  return concat(folder, "/", path.substr(path.rfind('/') + 1));
}

// False if it is gone.
bool link_or_copy(const std::string& path, const std::string& folder) {
  const std::string target = path_in(folder, path);
  if (link(path.c_str(), target.c_str()) == 0) {
    return true;
  }
  std::optional<InputFile> file;
  try {
    file.emplace(path);
  } catch (const Error&) {
    if (access(path.c_str(), F_OK) == 0) {
      throw;
    }
    return false;
  }
  Appender(target, O_CREAT | O_EXCL).copy(*file, file->size());
  return true;
}

// A chunk that leaves the pool is in a file first. So nothing is missed if the pool is read first,
// and the files are found afterwards.
void snapshot_process(const std::vector<std::string>& files, const std::string& folder,
                      const std::string& notice) {
  FileName name = FileName::of(files.back());
  PoolFile pool(name.pool_path());
  const Slots slots = pool.read_slots({});
  name.segment = std::max(name.segment, pool.head().segment);
  while (name.segment != 0 &&
         access(FileName{name.stem, name.segment + 1}.path().c_str(), F_OK) == 0) {
    ++name.segment;
  }
  const InputFile last(name.segment != 0 ? name.path() : files.back());
  // From the newest, since the ring removes the oldest.
  for (FileName earlier = name; earlier.segment > FileName::of(files.front()).segment;) {
    --earlier.segment;
    if (!link_or_copy(earlier.path(), folder) && pool.may_live()) {
      break;
    }
  }

  const FileStart start(last);
  if (start.header.version != format_version) {
    link_or_copy(last.path(), folder);
    link_or_copy(name.pool_path(), folder);
    return;
  }
  ChunkScan scan(last, format_version, start.first_chunk(), /*skims=*/true);
  SequenceSet seen;
  scan.run([&](const FoundChunk& found) { seen.insert(found.header.sequence); });
  Appender copy(path_in(folder, last.path()), O_CREAT | O_EXCL);
  copy.copy(last, pool.exists() ? scan.sound_size() : last.size());
  copy.add_pool(pool, slots, seen);
  if (const std::string text = pool.damage().empty() ? notice : pool.damage(); !text.empty()) {
    copy.add(notice_chunk(text));
  }
}

}  // namespace

void take_snapshot(const std::vector<std::string>& files, const std::string& folder,
                   const std::string& notice) {
  std::string path = absolute_path(folder);
  path.erase(path.find_last_not_of('/') + 1);
  if (!list_folder(path).empty()) {
    throw Error(folder + " already exists; choose another name, or remove it");
  }
  const std::string scratch = concat(parent_path(path), "/.tracebay-", unique_token());
  if (const int error = make_private_folder(scratch)) {
    throw Error(concat("cannot create ", folder, ": ", errno_text(error)));
  }
  try {
    for (const std::vector<std::string>& process : group_segments(files)) {
      try {
        snapshot_process(process, scratch, notice);
      } catch (const DamagedHeader&) {
        link_or_copy(process.back(), scratch);  // Whoever reads it is told.
      }
    }
    if (std::rename(scratch.c_str(), path.c_str()) != 0) {
      throw Error(concat("cannot create ", folder, ": ", errno_text(errno)));
    }
  } catch (...) {
    remove_flat_folder(scratch.c_str());
    throw;
  }
}

ScratchSnapshot::ScratchSnapshot(const std::vector<std::string>& files) {
  const std::string home = files.empty() ? "" : parent_path(absolute_path(files.front()));
  folder_ = access(home.c_str(), W_OK) == 0 ? concat(home, "/.snapshot-", unique_token())
                                            : temporary_path();
  take_snapshot(files, folder_, "");
}

ScratchSnapshot::~ScratchSnapshot() { remove_flat_folder(folder_.c_str()); }

void fold_pool(const std::string& last_file) {
  const std::string pool_path = FileName::of(last_file).pool_path();
  PoolFile pool(pool_path);
  if (!pool.is_dead()) {
    return;
  }
  std::optional<off_t> sound_size;
  try {
    const InputFile file(last_file);
    const FileStart start(file);
    const Slots slots = pool.read_slots({});
    ChunkScan scan(file, start.header.version, start.first_chunk(), /*skims=*/true);
    SequenceSet seen;
    scan.run([&](const FoundChunk& found) { seen.insert(found.header.sequence); });
    scan.check_tail([&](std::optional<std::uint64_t> sequence) {
      return sequence ? slots.contains(*sequence) : !slots.empty();
    });
    // Truncating also gives back the space that the writer had reserved.
    if (start.header.version != format_version || !scan.damage().empty() ||
        !pool.damage().empty() ||
        truncate(last_file.c_str(), static_cast<off_t>(scan.sound_size())) != 0) {
      return;
    }
    sound_size = scan.sound_size();
    Appender(last_file, 0, scan.sound_size()).add_pool(pool, slots, seen);
    unlink(pool_path.c_str());
  } catch (const Error&) {
    [[maybe_unused]] const int restored = sound_size ? truncate(last_file.c_str(), *sound_size) : 0;
  }
}

}  // namespace tracebay::capture
