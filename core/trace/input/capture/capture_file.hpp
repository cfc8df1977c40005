// One process's capture, checked and indexed. Its records stay on disk.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/error.hpp"
#include "core/trace/input/capture/catalog.hpp"
#include "core/trace/input/capture/chunk_scan.hpp"
#include "core/trace/input/capture/clocks.hpp"
#include "core/trace/input/capture/input_file.hpp"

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
};

// What the scan saw of one source.
struct SourceCounts {
  std::uint64_t records = 0;
  std::uint64_t links = 0;
  std::uint64_t max_correlation = 0;
  std::optional<std::int64_t> clock_error;
};

class CaptureFile {
public:
  // Reads the file once. `progress` is told how many bytes are done.
  explicit CaptureFile(std::string path, const std::function<void(std::uint64_t)>& progress = {});

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const Clocks& clocks() const { return *clocks_; }
  [[nodiscard]] const std::vector<SourceCounts>& counts() const { return counts_; }  // By source.
  [[nodiscard]] const std::vector<IndexedChunk>& chunks() const { return chunks_; }  // By sequence.
  [[nodiscard]] const std::vector<Damage>& damage() const { return damage_; }

  // The session's window in Unix time. Without an end note, it ends at the latest clock sample.
  [[nodiscard]] std::int64_t started() const;
  [[nodiscard]] std::int64_t stopped() const;
  [[nodiscard]] bool has_end() const { return catalog_.end.value.has_value(); }

  // `file` is this path, opened again: a folder may hold more files than can be open at once.
  std::string_view read(const InputFile& file, const IndexedChunk& chunk,
                        ChunkBuffer& buffer) const;

private:
  struct Scan;

  std::uint64_t read_header(const InputFile& file);
  void add_chunk(const FoundChunk& found, Scan& scan);
  bool add_entry(const Entry& entry, Scan& scan);
  void finish(Scan& scan, const ScanResult& result);

  std::string path_;
  ClockSample started_{};
  Catalog catalog_;
  std::optional<Clocks> clocks_;
  std::vector<SourceCounts> counts_;
  std::vector<IndexedChunk> chunks_;
  std::vector<std::string> recovered_;
  std::vector<Damage> damage_;
};

bool is_folder(const std::string& path);
bool starts_as_capture(const std::string& path);

// A folder's capture files, by name.
std::vector<std::string> list_capture_files(const std::string& folder);

}  // namespace tracebay::capture
