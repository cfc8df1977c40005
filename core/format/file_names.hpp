// The files of one process: STEM.tbcap, or a ring's STEM.seg000001.tbcap and on; and STEM.tbpool.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tracebay::capture {

struct FileName {
  std::string stem;
  std::uint32_t segment = 0;  // From 1; 0 outside a ring.

  static FileName of(std::string_view path);

  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::string pool_path() const;
};

// One list for each process, its oldest segment first.
std::vector<std::vector<std::string>> group_segments(const std::vector<std::string>& paths);

}  // namespace tracebay::capture
