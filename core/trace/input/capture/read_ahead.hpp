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
    if (!holds(offset, size)) {
      // Chunks are read in order of sequence, which is only nearly that of the file.
      const std::size_t around = size < small_size ? 4 * small_size : 0;
      const std::size_t before = offset >= around ? around : 0;
      fill(offset - before, before + size + std::max(3 * around, small_size));
    }
    return held(offset, size);
  }

  // The same, for a reader that skips most of the file.
  std::string_view peek(std::uint64_t offset, std::size_t size) {
    if (!holds(offset, size)) {
      fill(offset, std::max(size, small_size));
    }
    return held(offset, size);
  }

private:
  [[nodiscard]] bool holds(std::uint64_t offset, std::size_t size) const {
    return offset >= start_ && offset + size <= start_ + bytes_.size() &&
           (offset - start_) % 8 == 0;
  }
  [[nodiscard]] std::string_view held(std::uint64_t offset, std::size_t size) const {
    return bytes_.substr(std::min<std::size_t>(offset - start_, bytes_.size()), size);
  }
  void fill(std::uint64_t offset, std::size_t size) {
    char* const memory = buffer_.reserve(size);
    start_ = offset;
    bytes_ = {memory, file_.read(offset, memory, size)};
  }

  static constexpr std::size_t small_size = 4096;

  const InputFile& file_;
  ChunkBuffer buffer_;
  std::uint64_t start_ = 0;
  std::string_view bytes_;
};

}  // namespace tracebay::capture
