// Work that CUPTI has a record of, but no times for.
#pragma once

#include <tracebay/plugin.h>

#include <cstdint>

namespace tracebay::cuda {

struct UnfinishedWork {
  std::uint32_t device = 0;
  tracebay_id track = 0;
  tracebay_id name = 0;
  const char* symbol = "";  // A kernel's, or a word for other work.
  std::uint64_t correlation = 0;
  std::uint64_t identity = 0;  // A graph's nodes share their correlation, but not this.
};

}  // namespace tracebay::cuda
