#include "core/trace/input/capture/capture_file.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <utility>

#include "core/support/text.hpp"

namespace tracebay::capture {
namespace {

constexpr std::size_t max_damage_reports = 20;
constexpr std::size_t unchecked_file_prefix = offsetof(FileHeader, version);

}  // namespace

CaptureFile::CaptureFile(std::string path, const Options& options)
    : read_{std::move(path)}, chunks_(options.spill) {
  const InputFile file(read_.path);
  if (options.resume && options.resume->path == read_.path) {
    read_ = *options.resume;
  } else {
    read_header(file);
  }
  // What the pool has will be in the file later, and may grow until then.
  bool needs_bookmark = options.take_bookmark != nullptr;
  const auto leave_bookmark = [&] {
    if (std::exchange(needs_bookmark, false)) {
      options.take_bookmark(std::make_shared<Bookmark>(read_));
    }
  };
  const ScanResult result =
      scan_chunks(file, read_.offset, read_.seen, [&](const FoundChunk& found) {
        if (found.offset == 0) {
          leave_bookmark();
        } else {
          read_.offset = found.offset + found.header.size;
        }
        add_chunk(found);
        if (options.progress) {
          options.progress(read_.offset);
        }
      });
  leave_bookmark();
  finish(result);
}

void CaptureFile::read_header(const InputFile& file) {
  FileHeader header{};
  const std::size_t length = file.read(0, &header, sizeof header);
  if (!std::equal(file_magic.begin(), file_magic.begin() + std::min(length, file_magic.size()),
                  header.magic.begin())) {
    throw DamagedHeader(read_.path, "this is not a Tracebay capture");
  }
  if (length == sizeof header && header.version != format_version) {
    throw DamagedHeader(read_.path, "the capture has format " + std::to_string(header.version) +
                                        ", and this Tracebay reads format " +
                                        std::to_string(format_version));
  }
  if (header.info_size > max_text_size) {
    throw DamagedHeader(read_.path, "the header is damaged");
  }
  std::string bytes(sizeof header + header.info_size, '\0');
  if (file.read(0, bytes.data(), bytes.size()) != bytes.size()) {
    throw DamagedHeader(read_.path, "the file is cut short in its header");
  }
  const std::string_view whole = bytes;
  if (checksum(whole.substr(unchecked_file_prefix)) != header.checksum ||
      !read_.catalog.read_process(whole.substr(sizeof header))) {
    throw DamagedHeader(read_.path, "the header is damaged");
  }
  read_.started = header.started;
  read_.offset = padded(bytes.size());
  read_.fingerprint = header.checksum;
  read_.counts.resize(read_.catalog.sources.size());
}

[[gnu::flatten]] void CaptureFile::add_chunk(const FoundChunk& found) {
  const ChunkHeader& header = found.header;
  const bool recovered = found.offset == 0;
  if (++chunk_count_ == 1) {
    read_.fingerprint ^= checksum(found.entries);
  }
  chunks_.push({header.sequence, recovered ? recovered_.size() : found.offset,
                header.opened.monotonic, recovered ? 0 : header.written.monotonic, header.size,
                header.thread, recovered});
  read_.clock_log.add(header.opened);
  if (recovered) {
    std::ranges::copy(found.entries, recovered_.emplace_back().reserve(found.entries.size()));
  } else {
    read_.clock_log.add(header.written);
  }
  EntryCursor cursor(found.entries);
  while (const Entry entry = cursor.next()) {
    if (!add_entry(entry) && skipped_entries_++ == 0) {
      first_skipped_ = found.offset + cursor.offset() - entry.header().size;
    }
  }
  if (cursor.offset() != header.size) {
    damage_.push_back({found.offset + cursor.offset(),
                       "an entry has a wrong size, so the last " +
                           std::to_string(header.size - cursor.offset()) + " bytes of chunk " +
                           std::to_string(header.sequence) + " were skipped"});
  }
}

bool CaptureFile::add_entry(const Entry& entry) {
  if (entry.header().source >= read_.counts.size()) {
    return false;
  }
  SourceCounts& counts = read_.counts[entry.header().source];
  switch (entry.type()) {
    case EntryType::record:
      if (const auto* record = entry.as<RecordEntry>()) {
        ++counts.records;
        counts.max_correlation = std::max(counts.max_correlation, record->correlation);
        return true;
      }
      return false;
    case EntryType::annotation:
      counts.records += entry.as<AnnotationEntry>() != nullptr ? 1 : 0;
      return entry.as<AnnotationEntry>() != nullptr;
    case EntryType::string:
      return entry.text<DefinitionEntry>().has_value();
    case EntryType::schema:
    case EntryType::device:
    case EntryType::track:
    case EntryType::clock:
      return read_.catalog.read_definition(entry);
    case EntryType::clock_reading:
      if (const auto* reading = entry.as<ClockReadingEntry>()) {
        read_.clock_log.add(*reading);
        return true;
      }
      return false;
    case EntryType::scope:
      return entry.as<ScopeEntry>() != nullptr;
    case EntryType::link:
      ++counts.links;
      return entry.as<LinkEntry>() != nullptr;
    case EntryType::stack:
      ++counts.stacks;
      return entry.as<StackEntry>() != nullptr;
    case EntryType::note:
      return read_.catalog.read_note(entry);
  }
  return false;
}

void CaptureFile::finish(const ScanResult& result) {
  for (const PoolLoss& loss : result.losses) {
    const std::string_view reason(loss.reason.data(), loss.reason.size());
    read_.catalog.add_loss(loss.source, valid_utf8(reason.substr(0, reason.find('\0'))),
                           loss.count);
  }

  damage_.insert(damage_.end(), result.damage.begin(), result.damage.end());
  if (skipped_entries_ != 0) {
    damage_.push_back({first_skipped_, std::to_string(skipped_entries_) +
                                           " unknown or malformed entries were skipped"});
  }
  std::ranges::sort(damage_, {}, &Damage::offset);
  if (damage_.size() > max_damage_reports) {
    const std::size_t more = damage_.size() - max_damage_reports + 1;
    damage_.resize(max_damage_reports);
    damage_.back().cause = std::to_string(more) + " more places from here on are damaged";
  }

  if (has_end()) {
    read_.clock_log.add(read_.catalog.end.value->stopped);
  }
  clocks_.emplace(read_.started, std::move(read_.clock_log.samples));
  for (const auto& [id, clock] : read_.catalog.clocks) {
    const std::optional<std::int64_t> error = clocks_->add_vendor_clock(
        id, clock.ticks_per_second, std::move(read_.clock_log.readings[id]));
    read_.counts[clock.source].clock_error =
        std::max(read_.counts[clock.source].clock_error, error);
  }
}

std::int64_t CaptureFile::started() const {
  return clocks_->to_unix(TRACEBAY_CLOCK_MONOTONIC, read_.started.monotonic);
}

std::int64_t CaptureFile::stopped() const {
  if (!has_end()) {
    return clocks_->latest();
  }
  const std::uint64_t time =
      std::max(read_.catalog.end.value->stopped.monotonic, read_.started.monotonic);
  return clocks_->to_unix(TRACEBAY_CLOCK_MONOTONIC, time);
}

std::string_view CaptureFile::read(ReadAhead& file, const IndexedChunk& chunk) {
  if (chunk.recovered) {
    return {recovered_[chunk.offset].reserve(chunk.size), chunk.size};
  }
  const std::string_view bytes = file.read(chunk.offset, chunk.size);
  if (bytes.size() != chunk.size) {
    throw Error(read_.path + " has shrunk while it was read");
  }
  return bytes;
}

bool is_folder(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool starts_as_capture(const std::string& path) {
  struct stat status{};
  Magic magic{};
  // Opening a pipe would take its data from whoever reads it next.
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         InputFile(path).read(0, magic) && magic == file_magic;
}

std::vector<std::string> list_capture_files(const std::string& folder) {
  const auto close_folder = [](DIR* opened) { closedir(opened); };
  const std::unique_ptr<DIR, decltype(close_folder)> listing(opendir(folder.c_str()));
  if (!listing) {
    const int cause = errno;
    throw Error("cannot read " + folder + ": " + errno_text(cause));
  }
  std::vector<std::string> paths;
  while (const dirent* item = readdir(listing.get())) {
    if (std::string_view(item->d_name).ends_with(file_suffix)) {
      paths.push_back(folder + (folder.ends_with('/') ? "" : "/") + item->d_name);
    }
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace tracebay::capture
