// Turns what the SDK tells of the devices into one session's records.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <tracebay/sdk/flight.hpp>
#include <tracebay/sdk/memory_log.hpp>
#include <tracebay/sdk/record_batch.hpp>
#include <unordered_map>

#include "catalog.hpp"
#include "inventory.hpp"
#include "launches.hpp"
#include "tracks.hpp"

namespace tracebay::rocm {

// Not thread-safe.
class Decoder {
public:
  Decoder(const sdk::Sink& sink, const Catalog& catalog);

  // Leaves out what was launched outside the window.
  Launches::Delivery decode(std::span<const api::Header* const> headers, Window window);
  void add(const api::Allocation& change, const inventory::Block& block, bool is_release);

  // Tells the host each stream's oldest unfinished kernel.
  void show(const sdk::Flight& flight, std::span<const Launches::Kernel> unfinished);
  void sample_clock() const;
  void name_stream(std::uint64_t stream, const char* name) { tracks_.name_stream(stream, name); }

private:
  struct Kernel {
    tracebay_id name;
    std::uint32_t registers;
    bool is_collective;
  };

  void add(const api::KernelRecord& record, const Stream& stream);
  void add(const api::CopyRecord& record, const Stream& stream);
  const Kernel& describe(std::uint64_t kernel);
  [[nodiscard]] tracebay_id declare_work(std::uint32_t kind, const char* category,
                                         std::span<const tracebay_field> fields) const;

  sdk::Sink sink_;
  const Catalog& catalog_;
  tracebay_id clock_;
  sdk::RecordBatch batch_;
  sdk::MemoryLog memory_;
  Tracks tracks_;
  tracebay_id kernel_schema_;
  tracebay_id collective_schema_;
  tracebay_id copy_schema_;
  tracebay_id dispatch_text_;
  std::unordered_map<std::uint64_t, Kernel> kernels_;
  std::set<tracebay_id> shown_;
};

}  // namespace tracebay::rocm
