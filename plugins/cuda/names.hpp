// The names that Kineto gives to CUPTI's records, and CUDA to its errors.
#pragma once

#include <cstdint>
#include <string>

#include "cupti.hpp"

namespace tracebay::cuda {

std::string copy_name(std::uint8_t direction, std::uint8_t source, std::uint8_t destination);
std::string fill_name(std::uint16_t memory);
const char* memory_kind_name(CUpti_ActivityMemoryKind kind);
const char* sync_name(CUpti_ActivitySynchronizationType type);
const char* overhead_name(CUpti_ActivityOverheadKind kind);

// Of an error that leaves a context unusable, which both of CUDA's APIs number alike; or null.
const char* fault_name(int status);

}  // namespace tracebay::cuda
