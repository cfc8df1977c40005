// Turns headers and entries into what a file holds.
#pragma once

#include <string>
#include <string_view>

#include "core/format/chunk_index.hpp"
#include "core/format/packing.hpp"

namespace tracebay::capture {

// `head`, then `tail`.
struct SealedChunk {
  std::string head;
  std::string_view tail;  // The entries themselves, if they stay raw.
  ChunkIndex index;

  [[nodiscard]] std::size_t size() const { return head.size() + tail.size(); }
};

// For the chunks of one file, in their order.
class Sealer {
public:
  // Entries that cannot be packed stay raw.
  SealedChunk seal(ChunkHeader header, std::string_view entries, Coding coding);

  void forget_definitions() { indexer_.forget_definitions(); }

private:
  Indexer indexer_;
  Packer packer_;
};

std::string sealed_file_header(const ClockSample& started, std::string description);

}  // namespace tracebay::capture
