// Finds the sound chunks of a capture file, and gives their entries.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/format/chunk_index.hpp"
#include "core/format/packing.hpp"
#include "core/support/error.hpp"
#include "core/trace/input/capture/read_ahead.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::capture {

// A file whose header is of no use. A folder's other files can still be read.
class DamagedHeader : public Error {
public:
  DamagedHeader(const std::string& path, const std::string& why)
      : Error(path + ": at byte 0: " + why), cause(why) {}

  std::string cause;
};

struct FileStart {
  FileHeader header;
  std::string description;

  // Throws a DamagedHeader.
  explicit FileStart(const InputFile& file);

  [[nodiscard]] std::uint64_t first_chunk() const {
    return padded(sizeof header + description.size());
  }
};

struct Payload {
  std::uint64_t offset;
  std::uint64_t checksum;
  std::uint32_t size;
  std::uint32_t entries_size;
  Coding coding;
  bool is_checked;
};

class PayloadReader {
public:
  // Nothing if it is damaged. The entries live until the next use of either reader.
  std::optional<std::string_view> read(ReadAhead& file, const Payload& payload);

private:
  Unpacker unpacker_;
  ChunkBuffer entries_;
};

struct FoundChunk {
  ChunkHeader header;
  Payload payload;
  const ChunkIndex* index;  // Format 1 has none.
};

class ChunkScan {
public:
  // `skims`: payloads are checked only where the file is seen to be damaged.
  ChunkScan(const InputFile& file, std::uint32_t version, std::uint64_t offset, bool skims)
      : file_(file), version_(version), skims_(skims), offset_(offset) {}

  // Goes on to the file's present end.
  void run(const std::function<void(const FoundChunk&)>& visit);
  // `is_elsewhere` says whether a last chunk that is cut short, of this sequence if that is known,
  // is no loss.
  void check_tail(const std::function<bool(std::optional<std::uint64_t>)>& is_elsewhere);

  ReadAhead& bytes() { return bytes_; }
  // Where the last sound chunk ends.
  [[nodiscard]] std::uint64_t sound_size() const { return offset_; }
  [[nodiscard]] const std::vector<timeline::Damage>& damage() const { return damage_; }

private:
  std::optional<FoundChunk> read_chunk(std::uint64_t at);
  std::optional<FoundChunk> read_indexed(const ChunkHeader& header, std::uint64_t at);
  bool sums_to(std::uint64_t sum, std::string_view bytes);
  std::string_view look(std::uint64_t at, std::size_t size);
  std::uint64_t find_magic(std::uint64_t from);
  void report_gap(std::uint64_t end, const char* what);

  const InputFile& file_;
  const std::uint32_t version_;
  const bool skims_;
  std::uint64_t offset_;
  std::uint64_t size_ = 0;
  std::uint64_t wasted_ = 0;
  ReadAhead bytes_{file_};
  ChunkBuffer search_buffer_;
  ChunkIndex index_;
  std::vector<timeline::Damage> damage_;
};

}  // namespace tracebay::capture
