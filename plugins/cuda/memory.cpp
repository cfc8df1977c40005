#include "memory.hpp"

#include <array>

#include "names.hpp"

namespace tracebay::cuda {
namespace {

constexpr std::array total_units{"bytes"};

}  // namespace

MemoryDecoder::MemoryDecoder(const sdk::Sink& sink, tracebay_id clock)
    : sink_(sink),
      change_schema_(sink.declare_schema(
          {TRACEBAY_KIND_MEMORY, "cuda_memory", TRACEBAY_ON_DEVICE, clock, TRACEBAY_FLOW_NONE,
           TRACEBAY_SHAPE_INSTANT},
          {sdk::field("bytes", TRACEBAY_TYPE_UINT), sdk::field("address", TRACEBAY_TYPE_HANDLE),
           sdk::field("memory kind", TRACEBAY_TYPE_STRING)})),
      total_schema_(sink.declare_schema(
          {TRACEBAY_KIND_MEMORY, "cuda_memory", TRACEBAY_ON_DEVICE, clock, TRACEBAY_FLOW_NONE,
           TRACEBAY_SHAPE_COUNTER, TRACEBAY_WORK_BY_FLOW, total_units.data()},
          {sdk::field("bytes", TRACEBAY_TYPE_INT)})) {}

void MemoryDecoder::add(const MemoryRecord& memory, tracebay_id track, sdk::RecordBatch& batch) {
  const bool is_release =
      memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
  batch.add({.schema = change_schema_,
             .name = sink_.intern(is_release ? "Release" : "Allocation"),
             .track = track,
             .start = memory.timestamp},
            {{.u = memory.bytes},
             {.u = memory.address},
             {.u = sink_.intern(memory_kind_name(memory.memoryKind))}});
  if (memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE ||
      memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_ARRAY) {
    const auto bytes = static_cast<std::int64_t>(memory.bytes);
    batch.add({.schema = total_schema_,
               .name = sink_.intern("Memory in use"),
               .track = track,
               .start = memory.timestamp},
              {{.i = in_use_[memory.deviceId] += is_release ? -bytes : bytes}});
  }
}

}  // namespace tracebay::cuda
