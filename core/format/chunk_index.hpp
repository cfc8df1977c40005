// What a chunk holds, in a few lines that spare a reader its entries.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "core/format/entries.hpp"

namespace tracebay::capture {

struct ChunkIndex {
  std::uint16_t flags = 0;
  std::vector<IndexLine> lines;
};

inline bool counts_records(const IndexLine& line) {
  return line.type == EntryType::record || line.type == EntryType::annotation;
}

// The N of "ProfilerStep#N".
std::optional<std::uint64_t> step_in(std::string_view name);

// Indexes the chunks of one file, in their order.
class Indexer {
public:
  ChunkIndex index(std::string_view entries);

  // The next chunk starts a file, or the last ones were not written.
  void forget_definitions() { defined_.clear(); }

private:
  // False if the entry is news.
  bool add(const Entry& entry, ChunkIndex& index);

  std::unordered_set<std::uint32_t> defined_;
};

}  // namespace tracebay::capture
