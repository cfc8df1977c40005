#include "names.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace tracebay::cuda {
namespace {

// These follow CUPTI's enumerations, in each of which 0 is unknown.
constexpr std::array directions{"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                "AtoD",    "DtoA", "DtoD", "HtoH", "PtoP"};
constexpr std::array memories{"Unknown", "Pageable", "Pinned",        "Device",
                              "Array",   "Managed",  "Device Static", "Managed Static"};
constexpr std::array syncs{"Unknown Sync", "Event Sync", "Stream Wait Event", "Stream Sync",
                           "Context Sync"};
constexpr std::array overheads{"Unknown",
                               "Buffer Flush",
                               "Instrumentation",
                               "Resource",
                               "Runtime Triggered Module Loading",
                               "Lazy Function Loading",
                               "Command Buffer Full",
                               "Activity Buffer Request",
                               "Unified Memory Activity Init"};
constexpr auto faults = std::to_array<std::pair<int, const char*>>({
    {214, "CUDA_ERROR_ECC_UNCORRECTABLE"},
    {220, "CUDA_ERROR_NVLINK_UNCORRECTABLE"},
    {226, "CUDA_ERROR_CONTAINED"},
    {700, "CUDA_ERROR_ILLEGAL_ADDRESS"},
    {702, "CUDA_ERROR_LAUNCH_TIMEOUT"},
    {710, "CUDA_ERROR_ASSERT"},
    {714, "CUDA_ERROR_HARDWARE_STACK_ERROR"},
    {715, "CUDA_ERROR_ILLEGAL_INSTRUCTION"},
    {716, "CUDA_ERROR_MISALIGNED_ADDRESS"},
    {717, "CUDA_ERROR_INVALID_ADDRESS_SPACE"},
    {718, "CUDA_ERROR_INVALID_PC"},
    {719, "CUDA_ERROR_LAUNCH_FAILED"},
    {721, "CUDA_ERROR_TENSOR_MEMORY_LEAK"},
});

const char* pick(const auto& names, std::size_t index) {
  return names[index < names.size() ? index : 0];
}

}  // namespace

std::string copy_name(std::uint8_t direction, std::uint8_t source, std::uint8_t destination) {
  return std::string("Memcpy ") + pick(directions, direction) + " (" + pick(memories, source) +
         " -> " + pick(memories, destination) + ")";
}

std::string fill_name(std::uint16_t memory) {
  return std::string("Memset (") + pick(memories, memory) + ")";
}

const char* memory_kind_name(CUpti_ActivityMemoryKind kind) { return pick(memories, kind); }

const char* sync_name(CUpti_ActivitySynchronizationType type) { return pick(syncs, type); }

const char* overhead_name(CUpti_ActivityOverheadKind kind) {
  return kind == CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER ? "Driver Compiler"
                                                         : pick(overheads, kind >> 16);
}

const char* fault_name(int status) {
  const auto* fault = std::ranges::find(faults, status, &std::pair<int, const char*>::first);
  return fault != faults.end() ? fault->second : nullptr;
}

}  // namespace tracebay::cuda
