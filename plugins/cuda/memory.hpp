// Allocations and releases, and the memory that is in use on each device.
#pragma once

#include <cstdint>
#include <map>
#include <tracebay/sdk/record_batch.hpp>

#include "records.hpp"

namespace tracebay::cuda {

class MemoryDecoder {
public:
  MemoryDecoder(const sdk::Sink& sink, tracebay_id clock);

  void add(const MemoryRecord& memory, tracebay_id track, sdk::RecordBatch& batch);

private:
  sdk::Sink sink_;
  tracebay_id change_schema_;
  tracebay_id total_schema_;
  std::map<std::uint32_t, std::int64_t> in_use_;  // By device.
};

}  // namespace tracebay::cuda
