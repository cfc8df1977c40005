// Packs a chunk's entries, and restores them byte for byte.
//
// Most entries repeat an earlier one but for their times. So each names such a model, and gives
// what differs. Like values go into one column, and zstd compresses the columns.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace tracebay::capture {

class Packer {
public:
  Packer();
  ~Packer();

  // Appends to `out`. False, with nothing appended, if the entries are malformed, too many, or
  // would not shrink. They must start at a multiple of 8 in memory.
  bool pack(std::string_view entries, std::string& out);

private:
  struct State;
  std::unique_ptr<State> state_;
};

class Unpacker {
public:
  Unpacker();
  ~Unpacker();

  // False unless the payload is sound, and fills `entries` exactly.
  bool unpack(std::string_view payload, std::span<std::uint64_t> entries);

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tracebay::capture
