// Reads the chunks of a file, with one call for many that are small.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/format/format.hpp"
#include "core/trace/input/capture/input_file.hpp"

namespace tracebay::capture {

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

class ReadAhead {
public:
  explicit ReadAhead(const InputFile& file) : file_(file) {}

  // Aligned, and shorter than `size` only if the file ends. The bytes live until the next call.
  std::string_view read(std::uint64_t offset, std::size_t size) {
    if (offset < start_ || offset + size > start_ + bytes_.size() || (offset - start_) % 8 != 0) {
      // Chunks are read in order of sequence, which is only nearly that of the file.
      const std::size_t around = size < small_size ? 4 * small_size : 0;
      start_ = offset - (offset >= around ? around : 0);
      const std::size_t wanted = offset - start_ + size + std::max(3 * around, sizeof(ChunkHeader));
      char* const memory = buffer_.reserve(wanted);
      bytes_ = {memory, file_.read(start_, memory, wanted)};
    }
    return bytes_.substr(std::min<std::size_t>(offset - start_, bytes_.size()), size);
  }

private:
  static constexpr std::size_t small_size = 4096;

  const InputFile& file_;
  ChunkBuffer buffer_;
  std::uint64_t start_ = 0;
  std::string_view bytes_;
};

}  // namespace tracebay::capture
