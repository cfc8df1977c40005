// Bytes that are written once and then read here and there, in bounded memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/trace/timeline/file_io.hpp"

namespace tracebay::tables {

class PagedFile {
public:
  // Gives where they start.
  std::uint64_t append(const void* bytes, std::size_t size) {
    if (tail_.size() >= max_tail) {
      file_.append(tail_.data(), max_tail);
      tail_.erase(tail_.begin(), tail_.begin() + max_tail);
      spilled_ += max_tail;
    }
    const auto* first = static_cast<const char*>(bytes);
    tail_.insert(tail_.end(), first, first + size);
    return spilled_ + tail_.size() - size;
  }

  // Each thread that reads has its own. Nothing may be appended meanwhile.
  class Cache {
  public:
    explicit Cache(const PagedFile& file)
        : file_(file),
          pages_(std::min(file.spilled_ / page_size, max_pages), UINT64_MAX),
          bytes_(pages_.size() * page_size) {}

    void read(std::uint64_t offset, void* bytes, std::size_t size) {
      for (auto* out = static_cast<char*>(bytes); size != 0;) {
        const std::size_t part = std::min(size, page_size - offset % page_size);
        out = std::copy_n(page(offset / page_size) + offset % page_size, part, out);
        offset += part;
        size -= part;
      }
    }

  private:
    const char* page(std::uint64_t number) {
      if (number * page_size >= file_.spilled_) {
        return &file_.tail_[number * page_size - file_.spilled_];
      }
      const std::size_t slot = number % max_pages;
      if (pages_[slot] != number) {
        file_.file_.read(number * page_size, &bytes_[slot * page_size], page_size);
        pages_[slot] = number;
      }
      return &bytes_[slot * page_size];
    }

    const PagedFile& file_;
    std::vector<std::uint64_t> pages_;  // Which one each slot holds.
    std::vector<char> bytes_;
  };

private:
  static constexpr std::size_t page_size = std::size_t{8} << 10;
  static constexpr std::size_t max_pages = 128;
  static constexpr std::size_t max_tail = 32 * page_size;

  timeline::SpillFile file_;
  std::uint64_t spilled_ = 0;
  std::vector<char> tail_;
};

}  // namespace tracebay::tables
