// Allocations and releases as instants, and the memory in use as a counter.
#pragma once

#include <tracebay/plugin.h>

#include <array>
#include <cstdint>
#include <tracebay/sdk/record_batch.hpp>
#include <tracebay/sdk/sink.hpp>

namespace tracebay::sdk {

class MemoryLog {
public:
  struct Change {
    bool is_release;
    std::uint64_t bytes;
    std::uint64_t address;
    const char* memory_kind;
  };

  MemoryLog(const Sink& sink, const char* category, tracebay_id clock)
      : sink_(sink),
        change_schema_(sink.declare_schema(
            {TRACEBAY_KIND_MEMORY, category, TRACEBAY_ON_DEVICE, clock, TRACEBAY_FLOW_NONE,
             TRACEBAY_SHAPE_INSTANT},
            {field("bytes", TRACEBAY_TYPE_UINT), field("address", TRACEBAY_TYPE_HANDLE),
             field("memory kind", TRACEBAY_TYPE_STRING)})),
        total_schema_(sink.declare_schema(
            {TRACEBAY_KIND_MEMORY, category, TRACEBAY_ON_DEVICE, clock, TRACEBAY_FLOW_NONE,
             TRACEBAY_SHAPE_COUNTER, TRACEBAY_WORK_BY_FLOW, total_units.data()},
            {field("bytes", TRACEBAY_TYPE_INT)})) {}

  void add(RecordBatch& batch, tracebay_id track, std::uint64_t time, const Change& change) const {
    batch.add(
        {.schema = change_schema_,
         .name = sink_.intern(change.is_release ? "Release" : "Allocation"),
         .track = track,
         .start = time},
        {{.u = change.bytes}, {.u = change.address}, {.u = sink_.intern(change.memory_kind)}});
  }

  void add_total(RecordBatch& batch, tracebay_id track, std::uint64_t time,
                 std::int64_t bytes) const {
    batch.add({.schema = total_schema_,
               .name = sink_.intern("Memory in use"),
               .track = track,
               .start = time},
              {{.i = bytes}});
  }

private:
  static constexpr std::array total_units{"bytes"};

  Sink sink_;
  tracebay_id change_schema_;
  tracebay_id total_schema_;
};

}  // namespace tracebay::sdk
