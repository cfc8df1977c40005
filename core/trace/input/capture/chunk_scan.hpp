// Finds the sound chunks of a capture file and of the pool beside it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/format/format.hpp"
#include "core/trace/input/capture/read_ahead.hpp"
#include "core/trace/input/capture/sequence_set.hpp"

namespace tracebay::capture {

struct Damage {
  std::uint64_t offset = 0;
  std::string cause;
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
// The process may still be writing both. Those of the file are added to `seen`.
ScanResult scan_chunks(const InputFile& file, std::uint64_t offset, SequenceSet& seen,
                       const std::function<void(const FoundChunk&)>& visit);

// Empty unless the path has a capture file's suffix.
std::string pool_path_of(std::string_view capture_path);

std::uint64_t checksum(std::string_view bytes);

}  // namespace tracebay::capture
