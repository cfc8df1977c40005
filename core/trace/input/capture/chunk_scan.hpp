// Finds the sound chunks of a capture file and of the pool beside it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/format/format.hpp"
#include "core/trace/input/capture/input_file.hpp"

namespace tracebay::capture {

struct Damage {
  std::uint64_t offset = 0;
  std::string cause;
};

// Memory for a chunk's entries, aligned as they need.
class ChunkBuffer {
public:
  char* reserve(std::size_t size) {
    if (words_.size() * 8 < size) {
      words_.resize(padded(size) / 8);
    }
    return reinterpret_cast<char*>(words_.data());
  }

private:
  std::vector<std::uint64_t> words_;
};

struct FoundChunk {
  ChunkHeader header;
  std::uint64_t offset;  // Of its entries in the file; 0 if it comes from the pool.
  std::string_view entries;
};

struct ScanResult {
  std::vector<Damage> damage;
  std::vector<PoolLoss> losses;
  std::uint64_t sound_size = 0;  // Where the file's last sound chunk ends.
};

// Visits each chunk once: those of the file from `offset` on, then those that only the pool has.
// The process may still be writing both.
ScanResult scan_chunks(const InputFile& file, std::uint64_t offset,
                       const std::function<void(const FoundChunk&)>& visit);

// Empty unless the path has a capture file's suffix.
std::string pool_path_of(std::string_view capture_path);

std::uint64_t checksum(std::string_view bytes);

}  // namespace tracebay::capture
