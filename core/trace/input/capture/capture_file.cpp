#include "core/trace/input/capture/capture_file.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <memory>
#include <utility>

#include "core/support/text.hpp"

namespace tracebay::capture {
namespace {

constexpr std::size_t max_damage_reports = 20;
constexpr std::size_t unchecked_file_prefix = offsetof(FileHeader, version);

}  // namespace

struct CaptureFile::Scan {
  std::vector<ClockSample> samples;
  std::map<std::uint32_t, std::vector<ClockReadingEntry>> readings;
  std::uint64_t skipped_entries = 0;
  std::uint64_t first_skipped = 0;
};

CaptureFile::CaptureFile(std::string path, const std::function<void(std::uint64_t)>& progress)
    : path_(std::move(path)) {
  const InputFile file(path_);
  const std::uint64_t first_chunk = read_header(file);
  counts_.resize(catalog_.sources.size());
  Scan scan;
  const ScanResult result = scan_chunks(file, first_chunk, [&](const FoundChunk& found) {
    add_chunk(found, scan);
    if (progress && found.offset != 0) {
      progress(found.offset);
    }
  });
  finish(scan, result);
}

std::uint64_t CaptureFile::read_header(const InputFile& file) {
  FileHeader header{};
  const std::size_t length = file.read(0, &header, sizeof header);
  if (!std::equal(file_magic.begin(), file_magic.begin() + std::min(length, file_magic.size()),
                  header.magic.begin())) {
    throw DamagedHeader(path_, "this is not a Tracebay capture");
  }
  if (length == sizeof header && header.version != format_version) {
    throw DamagedHeader(path_, "the capture has format " + std::to_string(header.version) +
                                   ", and this Tracebay reads format " +
                                   std::to_string(format_version));
  }
  if (header.info_size > max_text_size) {
    throw DamagedHeader(path_, "the header is damaged");
  }
  std::string bytes(sizeof header + header.info_size, '\0');
  if (file.read(0, bytes.data(), bytes.size()) != bytes.size()) {
    throw DamagedHeader(path_, "the file is cut short in its header");
  }
  const std::string_view whole = bytes;
  if (checksum(whole.substr(unchecked_file_prefix)) != header.checksum ||
      !catalog_.read_process(whole.substr(sizeof header))) {
    throw DamagedHeader(path_, "the header is damaged");
  }
  started_ = header.started;
  return padded(bytes.size());
}

void CaptureFile::add_chunk(const FoundChunk& found, Scan& scan) {
  const ChunkHeader& header = found.header;
  const bool recovered = found.offset == 0;
  chunks_.push_back({header.sequence, recovered ? recovered_.size() : found.offset,
                     header.opened.monotonic, recovered ? 0 : header.written.monotonic, header.size,
                     header.thread, recovered});
  scan.samples.push_back(header.opened);
  if (recovered) {
    recovered_.emplace_back(found.entries);
  } else {
    scan.samples.push_back(header.written);
  }
  EntryCursor cursor(found.entries);
  while (const Entry entry = cursor.next()) {
    if (!add_entry(entry, scan) && scan.skipped_entries++ == 0) {
      scan.first_skipped = found.offset + cursor.offset() - entry.header().size;
    }
  }
  if (cursor.offset() != header.size) {
    damage_.push_back({found.offset + cursor.offset(),
                       "an entry has a wrong size, so the last " +
                           std::to_string(header.size - cursor.offset()) + " bytes of chunk " +
                           std::to_string(header.sequence) + " were skipped"});
  }
}

bool CaptureFile::add_entry(const Entry& entry, Scan& scan) {
  if (entry.header().source >= counts_.size()) {
    return false;
  }
  SourceCounts& counts = counts_[entry.header().source];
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
      return catalog_.read_definition(entry);
    case EntryType::clock_reading:
      if (const auto* reading = entry.as<ClockReadingEntry>()) {
        scan.readings[reading->clock].push_back(*reading);
        return true;
      }
      return false;
    case EntryType::scope:
      return entry.as<ScopeEntry>() != nullptr;
    case EntryType::link:
      ++counts.links;
      return entry.as<LinkEntry>() != nullptr;
    case EntryType::note:
      return catalog_.read_note(entry);
  }
  return false;
}

void CaptureFile::finish(Scan& scan, const ScanResult& result) {
  std::ranges::sort(chunks_, {}, &IndexedChunk::sequence);
  for (const PoolLoss& loss : result.losses) {
    const std::string_view reason(loss.reason.data(), loss.reason.size());
    catalog_.add_loss(loss.source, valid_utf8(reason.substr(0, reason.find('\0'))), loss.count);
  }

  damage_.insert(damage_.end(), result.damage.begin(), result.damage.end());
  if (scan.skipped_entries != 0) {
    damage_.push_back({scan.first_skipped, std::to_string(scan.skipped_entries) +
                                               " unknown or malformed entries were skipped"});
  }
  std::ranges::sort(damage_, {}, &Damage::offset);
  if (damage_.size() > max_damage_reports) {
    const std::size_t more = damage_.size() - max_damage_reports + 1;
    damage_.resize(max_damage_reports);
    damage_.back().cause = std::to_string(more) + " more places from here on are damaged";
  }

  if (has_end()) {
    scan.samples.push_back(catalog_.end.value->stopped);
  }
  clocks_.emplace(started_, std::move(scan.samples));
  for (const auto& [id, clock] : catalog_.clocks) {
    const std::optional<std::int64_t> error =
        clocks_->add_vendor_clock(id, clock.ticks_per_second, std::move(scan.readings[id]));
    counts_[clock.source].clock_error = std::max(counts_[clock.source].clock_error, error);
  }
}

std::int64_t CaptureFile::started() const {
  return clocks_->to_unix(TRACEBAY_CLOCK_MONOTONIC, started_.monotonic);
}

std::int64_t CaptureFile::stopped() const {
  if (!has_end()) {
    return clocks_->latest();
  }
  const std::uint64_t time = std::max(catalog_.end.value->stopped.monotonic, started_.monotonic);
  return clocks_->to_unix(TRACEBAY_CLOCK_MONOTONIC, time);
}

std::string_view CaptureFile::read(const InputFile& file, const IndexedChunk& chunk,
                                   ChunkBuffer& buffer) const {
  char* bytes = buffer.reserve(chunk.size);
  if (chunk.recovered) {
    std::ranges::copy(recovered_[chunk.offset], bytes);
  } else if (file.read(chunk.offset, bytes, chunk.size) != chunk.size) {
    throw Error(path_ + " has shrunk while it was read");
  }
  return {bytes, chunk.size};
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
