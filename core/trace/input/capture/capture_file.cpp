#include "core/trace/input/capture/capture_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "core/format/checksum.hpp"
#include "core/format/file_names.hpp"

namespace tracebay::capture {
namespace {

constexpr std::size_t max_damage_reports = 20;

}  // namespace

CaptureFile::CaptureFile(const std::vector<std::string>& paths, const Options& options)
    : skims_(options.skims), chunks_(options.spill), lines_(options.spill) {
  const std::string& last = paths.back();
  PoolFile pool(last.ends_with(file_suffix) ? FileName::of(last).pool_path() : "");
  find_segments(paths, pool.may_live());
  for (std::uint32_t index = 0; index < segments_.size(); ++index) {
    try {
      read_segment(index, pool, options);
    } catch (const DamagedHeader& error) {
      if (index + 1 == segments_.size() && read_.path.empty()) {
        throw;
      }
      damage_.push_back({segments_[index].path, 0, error.cause + ", so the file was skipped"});
    }
  }
  payloads_.reset();
  finish();
}

// The newest first, since a live ring removes the oldest.
void CaptureFile::find_segments(const std::vector<std::string>& paths, bool is_alive) {
  const bool may_vanish = is_alive && FileName::of(paths.back()).segment != 0;
  for (auto path = paths.rbegin(); path != paths.rend(); ++path) {
    try {
      segments_.push_back({*path, may_vanish ? std::make_shared<InputFile>(*path) : nullptr});
    } catch (const Error&) {
      if (segments_.empty() || access(path->c_str(), F_OK) == 0) {
        throw;
      }
      break;
    }
  }
  std::ranges::reverse(segments_);
}

void CaptureFile::read_segment(std::uint32_t index, PoolFile& pool, const Options& options) {
  const auto file = segments_[index].open();
  const FileStart start(*file);
  std::uint32_t number = 0;
  if (options.resume && options.resume->path == file->path() &&
      options.resume->catalog.segment.number == 0) {
    read_ = *options.resume;
  } else {
    number = read_start(file->path(), start);
    read_.offset = start.first_chunk();
  }
  if (!options.reads_chunks) {
    return read_board(pool, options);
  }
  ChunkScan scan(*file, start.header.version, read_.offset, skims_);
  const auto scan_on = [&] {
    scan.run([&](const FoundChunk& found) {
      if (read_.seen.insert(found.header.sequence)) {
        add_stored(found, index, scan);
      }
      read_.offset = scan.sound_size();
      if (options.progress) {
        options.progress(bytes_done_ + read_.offset);
      }
    });
  };
  scan_on();
  // If the ring has gone on since, a gap lies between this segment and the pool. A kill can come
  // before the board knows of the last segment.
  if (index + 1 == segments_.size() && pool.head().segment <= number) {
    read_pool(pool, scan, scan_on, options);
  } else {
    scan_on();
    scan.check_tail([](auto) { return false; });
  }
  bytes_done_ += read_.offset;
  damage_.insert(damage_.end(), scan.damage().begin(), scan.damage().end());
}

std::uint32_t CaptureFile::read_start(const std::string& path, const FileStart& start) {
  Catalog stated;
  if (!stated.read_process(start.description)) {
    throw DamagedHeader(path, "the header is damaged");
  }
  const RingPlace segment = stated.segment;
  if (read_.path.empty()) {
    read_ = {path, 0, start.header.started, start.header.checksum, std::move(stated)};
    read_.counts.resize(read_.catalog.sources.size());
    for (std::size_t source = 0; source < std::min(read_.counts.size(), segment.before.size());
         ++source) {
      read_.counts[source].aged_out = segment.before[source];
    }
  } else if (bytes_of(start.header.started) != bytes_of(read_.started) ||
             stated.sources.size() != read_.counts.size()) {
    throw DamagedHeader(path, "it is not of the same process as " + read_.path);
  }
  count_missing(segment.before);
  return segment.number;
}

void CaptureFile::read_pool(PoolFile& pool, ChunkScan& scan, const std::function<void()>& scan_on,
                            const Options& options) {
  std::map<std::uint64_t, PoolChunk> slots = pool.read_slots(read_.seen);
  // A chunk that has left a live pool in the meantime is in the file by now.
  scan_on();
  // A write that was interrupted, or is under way, loses nothing while the pool has its chunk.
  scan.check_tail([&](std::optional<std::uint64_t> sequence) {
    return pool.is_alive() || (sequence ? slots.contains(*sequence) : !slots.empty());
  });
  // What the pool has will be in the file later, and may grow until then.
  if (options.take_bookmark) {
    options.take_bookmark(std::make_shared<Bookmark>(read_));
  }
  for (auto& [sequence, chunk] : slots) {
    add_recovered(std::move(chunk));
  }
  read_board(pool, options);
  if (!pool.damage().empty()) {
    damage_.push_back({segments_.back().path, scan.sound_size(), pool.damage()});
  }
}

void CaptureFile::read_board(const PoolFile& pool, const Options& options) {
  if (std::optional<PoolChunk> losses = pool.read_losses(read_.counts.size())) {
    add_recovered(std::move(*losses));
  }
  if (options.reads_board && !has_end()) {
    for (PoolChunk& chunk : pool.read_board()) {
      add_recovered(std::move(chunk));
    }
  }
}

void CaptureFile::add_stored(const FoundChunk& found, std::uint32_t file, ChunkScan& scan) {
  const ChunkHeader& header = found.header;
  const IndexedChunk chunk{header.sequence,          found.payload, header.opened.monotonic,
                           header.written.monotonic, header.thread, file};
  // After damage, any chunk may be the first that has some definition.
  const bool is_read = found.index == nullptr || (found.index->flags & chunk_has_news) != 0 ||
                       !scan.damage().empty() || !unreadable_.empty() ||
                       std::ranges::any_of(found.index->lines, [&](const IndexLine& line) {
                         return line.source >= read_.counts.size();
                       });
  std::optional<std::string_view> entries;
  if (is_read) {
    entries = payloads_->read(scan.bytes(), found.payload);
    if (!entries) {
      return note_unreadable(chunk);
    }
    read_news(*entries, chunk);
  }
  add_chunk(header, chunk, found.index != nullptr ? *found.index : Indexer().index(*entries));
}

void CaptureFile::add_recovered(PoolChunk chunk) {
  const ChunkHeader& header = chunk.header;
  if (!read_.seen.insert(header.sequence)) {
    return;
  }
  const IndexedChunk indexed{header.sequence,         {.offset = recovered_.size()},
                             header.opened.monotonic, 0,
                             header.thread,           IndexedChunk::in_pool};
  const std::string& entries = recovered_.emplace_back(std::move(chunk.entries));
  read_news(entries, indexed);
  add_chunk(header, indexed, Indexer().index(entries));
}

void CaptureFile::add_chunk(const ChunkHeader& header, const IndexedChunk& chunk,
                            const ChunkIndex& index) {
  ++chunk_count_;
  chunks_.push(chunk);
  read_.clock_log.add(header.opened);
  read_.clock_log.add(header.written);
  first_opened_ = chunk.opened != 0 ? std::min(first_opened_, chunk.opened) : first_opened_;
  names_steps_ |= (index.flags & chunk_names_steps) != 0;
  for (const IndexLine& line : index.lines) {
    if (line.source >= read_.counts.size()) {
      continue;
    }
    SourceCounts& counts = read_.counts[line.source];
    counts.records += counts_records(line) ? line.count : 0;
    counts.links += line.type == EntryType::link ? line.count : 0;
    counts.stacks += line.type == EntryType::stack ? line.count : 0;
    const bool is_plugins = line.type == EntryType::record;
    if (is_plugins) {
      counts.max_correlation = std::max(counts.max_correlation, line.high);
    }
    if (!is_plugins || read_.catalog.schemas.find(line.group) != nullptr) {
      std::uint64_t& latest = latest_times_[is_plugins ? line.group : 0];
      latest = std::max(latest, line.last);
    }
    if (skims_) {
      lines_.push({chunk.sequence, line});
    }
  }
}

[[gnu::flatten]] void CaptureFile::read_news(std::string_view entries, const IndexedChunk& chunk) {
  if (chunk_count_ == 0) {
    read_.fingerprint ^= checksum(entries);
  }
  EntryCursor cursor(entries);
  while (const Entry entry = cursor.next()) {
    if (!add_entry(entry, chunk.thread) && skipped_entries_++ == 0) {
      first_skipped_ = damage_at(chunk, cursor.offset() - entry.header().size, "");
    }
  }
  if (cursor.offset() != entries.size()) {
    damage_.push_back(damage_at(chunk, cursor.offset(),
                                "an entry has a wrong size, so the last " +
                                    std::to_string(entries.size() - cursor.offset()) +
                                    " bytes of chunk " + std::to_string(chunk.sequence) +
                                    " were skipped"));
  }
}

bool CaptureFile::add_entry(const Entry& entry, std::uint32_t thread) {
  if (entry.header().source >= read_.counts.size()) {
    return false;
  }
  switch (entry.type()) {
    case EntryType::record:
      return entry.as<RecordEntry>() != nullptr;
    case EntryType::annotation:
      if (const auto* annotation = entry.as<AnnotationEntry>()) {
        if (is_in_flight(*annotation)) [[unlikely]] {
          read_.catalog.read_in_flight(entry, thread);
        }
        return true;
      }
      return false;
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
      return entry.as<LinkEntry>() != nullptr;
    case EntryType::stack:
      return entry.as<StackEntry>() != nullptr;
    case EntryType::note:
      return read_.catalog.read_note(entry);
  }
  return false;
}

// `offset`: among its entries.
[[gnu::noinline]] timeline::Damage CaptureFile::damage_at(const IndexedChunk& chunk,
                                                          std::uint64_t offset,
                                                          std::string cause) const {
  const bool in_pool = chunk.file == IndexedChunk::in_pool;
  return {(in_pool ? segments_.back() : segments_[chunk.file]).path,
          (in_pool ? 0 : chunk.payload.offset) + (chunk.payload.coding == Coding::raw ? offset : 0),
          std::move(cause)};
}

void CaptureFile::note_unreadable(const IndexedChunk& chunk) {
  if (unreadable_.insert(chunk.sequence).second) {
    damage_.push_back(damage_at(
        chunk, 0, "chunk " + std::to_string(chunk.sequence) + " is damaged, and was skipped"));
  }
}

void CaptureFile::count_missing(const std::vector<std::uint64_t>& written) {
  for (std::size_t source = 0; source < std::min(read_.counts.size(), written.size()); ++source) {
    SourceCounts& counts = read_.counts[source];
    counts.missing = written[source] - std::min(written[source], counts.aged_out + counts.records);
  }
}

void CaptureFile::finish() {
  const Catalog& catalog = read_.catalog;
  if (has_end()) {
    read_.clock_log.add(catalog.end.value->stopped);
    count_missing(catalog.end.value->written);
  } else if (catalog.alive) {
    read_.clock_log.add(catalog.alive->clock);
  }
  clocks_.emplace(read_.started, std::move(read_.clock_log.samples));
  for (const auto& [id, clock] : catalog.clocks) {
    const std::optional<std::int64_t> error = clocks_->add_vendor_clock(
        id, clock.ticks_per_second, std::move(read_.clock_log.readings[id]));
    read_.counts[clock.source].clock_error =
        std::max(read_.counts[clock.source].clock_error, error);
  }

  last_moment_ = stopped();
  for (const auto& [id, time] : latest_times_) {
    const Schema* schema = catalog.schemas.find(id);
    const std::uint32_t clock = schema != nullptr ? schema->clock : Clocks::host_ticks;
    if (!has_end() && clocks_->knows(clock)) {
      const std::int64_t latest = clocks_->to_unix(clock, time);
      last_moment_ =
          latest - stopped() < unended_grace ? std::max(last_moment_, latest) : last_moment_;
    }
  }
}

std::vector<std::string> CaptureFile::paths() const {
  std::vector<std::string> paths(segments_.size());
  std::ranges::transform(segments_, paths.begin(), &Segment::path);
  return paths;
}

std::vector<timeline::Damage> CaptureFile::damage() const {
  std::vector<timeline::Damage> all = damage_;
  if (skipped_entries_ != 0) {
    all.emplace_back(first_skipped_).cause =
        std::to_string(skipped_entries_) + " unknown or malformed entries were skipped";
  }
  std::ranges::sort(all, {}, [](const auto& each) { return std::tie(each.path, each.offset); });
  if (all.size() > max_damage_reports) {
    const std::size_t more = all.size() - max_damage_reports + 1;
    all.resize(max_damage_reports);
    all.back().cause = std::to_string(more) + " more places from here on are damaged";
  }
  return all;
}

std::int64_t CaptureFile::whole_from() const {
  return has_aged()
             ? std::clamp(clocks_->to_unix(TRACEBAY_CLOCK_MONOTONIC, catalog().segment.opened),
                          started(), stopped())
             : started();
}

std::int64_t CaptureFile::kept_from() const {
  return std::clamp(clocks_->to_unix(TRACEBAY_CLOCK_MONOTONIC, first_opened_), started(),
                    whole_from());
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

std::string_view CaptureFile::Reader::read(const IndexedChunk& chunk) {
  if (chunk.file == IndexedChunk::in_pool) {
    return capture_.recovered_[chunk.payload.offset];
  }
  if (std::exchange(open_, chunk.file) != chunk.file) {
    file_ = capture_.segments_[chunk.file].open();
    bytes_.emplace(*file_);
  }
  const std::optional<std::string_view> entries = payloads_.read(*bytes_, chunk.payload);
  if (!entries && file_->size() < chunk.payload.offset + chunk.payload.size) {
    throw Error(file_->path() + " has shrunk while it was read");
  }
  if (!entries) {
    capture_.note_unreadable(chunk);
  }
  return entries.value_or("");
}

}  // namespace tracebay::capture
