// What the SDK said when it started. It does not change afterwards.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api.hpp"
#include "hip_calls.hpp"

namespace tracebay::rocm {

struct Catalog {
  std::vector<api::Agent> agents;
  // Operations, by number.
  std::vector<HipCall> hip_calls;
  std::vector<std::string> rccl_calls;
  std::vector<std::string> markers;
  std::vector<std::string> namings;
  std::vector<std::string> allocations;
  // Kinds.
  std::uint32_t kernel_record = 0;
  std::uint32_t copy_record = 0;
  std::uint32_t copy_request = 0;

  bool has_all_calls = false;
  int (*get_timestamp)(std::uint64_t* time) = nullptr;
};

}  // namespace tracebay::rocm
