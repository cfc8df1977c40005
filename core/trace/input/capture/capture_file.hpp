// One process's capture, in one file or in a ring's segments, checked and indexed. Its records stay
// on disk.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/trace/input/capture/catalog.hpp"
#include "core/trace/input/capture/chunk_scan.hpp"
#include "core/trace/input/capture/clock_log.hpp"
#include "core/trace/input/capture/clocks.hpp"
#include "core/trace/input/capture/input_file.hpp"
#include "core/trace/input/capture/pool_file.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::capture {

struct IndexedChunk {
  static constexpr std::uint32_t in_pool = UINT32_MAX;

  std::uint64_t sequence;
  Payload payload;        // From the pool, its offset is an index among those recovered.
  std::uint64_t opened;   // CLOCK_MONOTONIC.
  std::uint64_t written;  // Likewise; 0 if it was recovered from the pool.
  std::uint32_t thread;
  std::uint32_t file;  // An index among the segments, or in_pool.

  bool operator<(const IndexedChunk& other) const { return sequence < other.sequence; }
};

struct ChunkLine {
  std::uint64_t sequence;
  IndexLine line;

  bool operator<(const ChunkLine& other) const { return sequence < other.sequence; }
};

// What the scan saw of one source.
struct SourceCounts {
  std::uint64_t records = 0;
  std::uint64_t aged_out = 0;  // Those of the segments before the first.
  std::uint64_t missing = 0;   // Those that a later segment or the end counts, and no chunk has.
  std::uint64_t links = 0;
  std::uint64_t stacks = 0;
  std::uint64_t max_correlation = 0;
  std::optional<std::int64_t> clock_error;
};

// All that the chunks of a file say up to some point, besides their records.
struct Bookmark {
  std::string path;
  std::uint64_t offset = 0;  // Of the next chunk.
  ClockSample started{};
  std::uint64_t fingerprint = 0;  // Copies of a file share it, even if one is cut short.
  Catalog catalog;
  std::vector<SourceCounts> counts;
  ClockLog clock_log;
  SequenceSet seen;
};

class CaptureFile {
public:
  struct Options {
    std::shared_ptr<timeline::SpillFile> spill;
    // If it is of this file, only the chunks after it are read and indexed.
    std::shared_ptr<const Bookmark> resume;
    // Receives a bookmark for the file's present end.
    std::function<void(std::shared_ptr<const Bookmark>)> take_bookmark;
    std::function<void(std::uint64_t)> progress;  // Is told how many bytes are done.
    // Keeps the index's lines, and leaves it to a Reader to find damage in a payload.
    bool skims = false;
    bool reads_board = true;
    bool reads_chunks = true;  // Without them, it costs the same for any size.
  };

  // Gives the entries of the chunks.
  class Reader {
  public:
    explicit Reader(CaptureFile& capture) : capture_(capture) {}

    // They live until the next call. A damaged chunk has none, and is added to the damage.
    std::string_view read(const IndexedChunk& chunk);

  private:
    CaptureFile& capture_;
    std::uint32_t open_ = IndexedChunk::in_pool;
    std::shared_ptr<const InputFile> file_;
    std::optional<ReadAhead> bytes_;
    PayloadReader payloads_;
  };

  // The oldest segment first. Throws a DamagedHeader if none can be read.
  CaptureFile(const std::vector<std::string>& paths, const Options& options);

  // Of the first segment.
  [[nodiscard]] const std::string& path() const { return read_.path; }
  [[nodiscard]] std::vector<std::string> paths() const;
  [[nodiscard]] std::uint64_t fingerprint() const { return read_.fingerprint; }
  [[nodiscard]] const Catalog& catalog() const { return read_.catalog; }
  [[nodiscard]] const Clocks& clocks() const { return *clocks_; }
  // By source.
  [[nodiscard]] const std::vector<SourceCounts>& counts() const { return read_.counts; }
  [[nodiscard]] std::vector<timeline::Damage> damage() const;
  // For one reader at a time.
  timeline::Sorter<IndexedChunk>& chunks() { return chunks_; }
  timeline::Sorter<ChunkLine>& lines() { return lines_; }
  [[nodiscard]] std::uint64_t chunk_count() const { return chunk_count_; }
  // Whether a plugin's record may be a step, which the index would not know.
  [[nodiscard]] bool names_steps() const { return names_steps_; }

  // The session's window in Unix time. Without an end note, it ends at the latest clock sample.
  [[nodiscard]] std::int64_t started() const;
  [[nodiscard]] std::int64_t stopped() const;
  [[nodiscard]] bool has_end() const { return catalog().end.value.has_value(); }
  // Where what is still in flight ends: the latest that is known of the process.
  [[nodiscard]] std::int64_t last_moment() const { return last_moment_; }

  // Whether earlier segments are gone.
  [[nodiscard]] bool has_aged() const { return catalog().segment.number > 1; }
  // About when the first record that it still has was made.
  [[nodiscard]] std::int64_t kept_from() const;
  // Whatever was handed over from then on is there.
  [[nodiscard]] std::int64_t whole_from() const;

private:
  struct Segment {
    std::string path;
    // Held only while a live ring could remove it: there may be more files than descriptors.
    std::shared_ptr<const InputFile> held;

    [[nodiscard]] std::shared_ptr<const InputFile> open() const {
      return held ? held : std::make_shared<InputFile>(path);
    }
  };

  void find_segments(const std::vector<std::string>& paths, bool is_alive);
  void read_segment(std::uint32_t index, PoolFile& pool, const Options& options);
  // Gives its number.
  std::uint32_t read_start(const std::string& path, const FileStart& start);
  void read_pool(PoolFile& pool, ChunkScan& scan, const std::function<void()>& scan_on,
                 const Options& options);
  void read_board(const PoolFile& pool, const Options& options);
  void add_stored(const FoundChunk& found, std::uint32_t file, ChunkScan& scan);
  void add_recovered(PoolChunk chunk);
  void add_chunk(const ChunkHeader& header, const IndexedChunk& chunk, const ChunkIndex& index);
  void read_news(std::string_view entries, const IndexedChunk& chunk);
  bool add_entry(const Entry& entry, std::uint32_t thread);
  [[nodiscard]] timeline::Damage damage_at(const IndexedChunk& chunk, std::uint64_t offset,
                                           std::string cause) const;
  void note_unreadable(const IndexedChunk& chunk);
  void count_missing(const std::vector<std::uint64_t>& written);
  void finish();

  Bookmark read_;
  const bool skims_;
  std::vector<Segment> segments_;
  std::optional<Clocks> clocks_;
  timeline::Sorter<IndexedChunk> chunks_;
  timeline::Sorter<ChunkLine> lines_;
  std::uint64_t chunk_count_ = 0;
  std::uint64_t bytes_done_ = 0;
  bool names_steps_ = false;
  std::uint64_t first_opened_ = UINT64_MAX;
  std::map<std::uint32_t, std::uint64_t> latest_times_;  // By schema; 0 is the host's ticks.
  std::int64_t last_moment_ = 0;
  std::vector<std::string> recovered_;
  std::unique_ptr<PayloadReader> payloads_ = std::make_unique<PayloadReader>();
  std::vector<timeline::Damage> damage_;
  std::set<std::uint64_t> unreadable_;  // Sequences.
  std::uint64_t skipped_entries_ = 0;
  timeline::Damage first_skipped_;
};

// How long after its last clock sample a process that left no end note may have run.
inline constexpr std::int64_t unended_grace = 10'000'000'000;

}  // namespace tracebay::capture
