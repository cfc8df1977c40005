// One process's capture, checked and indexed. Its records stay on disk.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/error.hpp"
#include "core/trace/input/capture/catalog.hpp"
#include "core/trace/input/capture/chunk_scan.hpp"
#include "core/trace/input/capture/clock_log.hpp"
#include "core/trace/input/capture/clocks.hpp"
#include "core/trace/input/capture/input_file.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::capture {

// A file whose header is of no use. A folder's other files can still be read.
class DamagedHeader : public Error {
public:
  DamagedHeader(const std::string& path, const std::string& why)
      : Error(path + ": at byte 0: " + why), cause(why) {}

  std::string cause;
};

struct IndexedChunk {
  std::uint64_t sequence;
  std::uint64_t offset;   // Of its entries in the file, or their index among the recovered.
  std::uint64_t opened;   // CLOCK_MONOTONIC.
  std::uint64_t written;  // Likewise; 0 if it was recovered from the pool.
  std::uint32_t size;
  std::uint32_t thread;
  bool recovered;

  bool operator<(const IndexedChunk& other) const { return sequence < other.sequence; }
};

// What the scan saw of one source.
struct SourceCounts {
  std::uint64_t records = 0;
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
    // Is given one for the file's present end.
    std::function<void(std::shared_ptr<const Bookmark>)> take_bookmark;
    std::function<void(std::uint64_t)> progress;  // Is told how many bytes are done.
  };

  // Reads the file once.
  CaptureFile(std::string path, const Options& options);

  [[nodiscard]] const std::string& path() const { return read_.path; }
  [[nodiscard]] std::uint64_t fingerprint() const { return read_.fingerprint; }
  [[nodiscard]] const Catalog& catalog() const { return read_.catalog; }
  [[nodiscard]] const Clocks& clocks() const { return *clocks_; }
  [[nodiscard]] const std::vector<SourceCounts>& counts() const {
    return read_.counts;
  }  // By source.
  [[nodiscard]] const std::vector<Damage>& damage() const { return damage_; }
  // For one reader at a time.
  timeline::Sorter<IndexedChunk>& chunks() { return chunks_; }
  [[nodiscard]] std::uint64_t chunk_count() const { return chunk_count_; }

  // The session's window in Unix time. Without an end note, it ends at the latest clock sample.
  [[nodiscard]] std::int64_t started() const;
  [[nodiscard]] std::int64_t stopped() const;
  [[nodiscard]] bool has_end() const { return catalog().end.value.has_value(); }

  // `file` is this path, opened again: a folder may hold more files than can be open at once.
  std::string_view read(ReadAhead& file, const IndexedChunk& chunk);

private:
  void read_header(const InputFile& file);
  void add_chunk(const FoundChunk& found);
  bool add_entry(const Entry& entry);
  void finish(const ScanResult& result);

  Bookmark read_;
  std::optional<Clocks> clocks_;
  timeline::Sorter<IndexedChunk> chunks_;
  std::uint64_t chunk_count_ = 0;
  std::vector<ChunkBuffer> recovered_;
  std::vector<Damage> damage_;
  std::uint64_t skipped_entries_ = 0;
  std::uint64_t first_skipped_ = 0;
};

bool is_folder(const std::string& path);
bool starts_as_capture(const std::string& path);

// A folder's capture files, by name.
std::vector<std::string> list_capture_files(const std::string& folder);

}  // namespace tracebay::capture
