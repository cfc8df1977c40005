#include "decoder.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <tracebay/sdk/bandwidth.hpp>
#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/demangle.hpp>
#include <utility>

namespace tracebay::rocm {
namespace {

constexpr tracebay_field whole_number(const char* key, std::uint32_t length = 0) {
  return sdk::field(key, TRACEBAY_TYPE_UINT, 0, length);
}

constexpr tracebay_field kind_field = sdk::field("kind", TRACEBAY_TYPE_STRING);
constexpr std::array kernel_fields{
    whole_number("registers per thread"), whole_number("hsa_queue"), kind_field,
    whole_number("shared memory"),        whole_number("grid", 3),   whole_number("block", 3)};
constexpr std::array copy_fields{whole_number("fromDevice"), whole_number("inDevice"),
                                 whole_number("toDevice"),   kind_field,
                                 whole_number("bytes"),      sdk::bandwidth_field};
constexpr std::uint32_t no_registers = 0b1;
constexpr std::uint32_t no_peers = 0b111;

constexpr const char* unknown_device = "work on an unknown device";

struct Direction {
  const char* kind;
  const char* name;
};

// By whether the source is a GPU, and then the destination.
constexpr std::array<std::array<Direction, 2>, 2> directions{
    {{{{"HtoH", "Memcpy HtoH (Host -> Host)"}, {"HtoD", "Memcpy HtoD (Host -> Device)"}}},
     {{{"DtoH", "Memcpy DtoH (Device -> Host)"}, {"DtoD", "Memcpy DtoD (Device -> Device)"}}}}};

}  // namespace

Decoder::Decoder(const sdk::Sink& sink, const Catalog& catalog)
    : sink_(sink),
      catalog_(catalog),
      // It counts from boot, and runs on while the machine is suspended.
      clock_(sink.declare_clock("rocprofiler-sdk", 1'000'000'000)),
      batch_(sink),
      memory_(sink, "cuda_memory", clock_),
      tracks_(sink, catalog.agents),
      kernel_schema_(declare_work(TRACEBAY_KIND_KERNEL, "kernel", kernel_fields)),
      collective_schema_(declare_work(TRACEBAY_KIND_COMMUNICATION, "kernel", kernel_fields)),
      copy_schema_(declare_work(TRACEBAY_KIND_COPY, "gpu_memcpy", copy_fields)),
      dispatch_text_(sink.intern("Dispatch Kernel")) {
  sample_clock();
}

tracebay_id Decoder::declare_work(std::uint32_t kind, const char* category,
                                  std::span<const tracebay_field> fields) const {
  return sink_.declare_schema({kind, category, TRACEBAY_ON_DEVICE, clock_, TRACEBAY_FLOW_END},
                              fields);
}

void Decoder::sample_clock() const {
  const std::uint64_t before = sdk::now_ns(CLOCK_MONOTONIC_RAW);
  if (std::uint64_t ticks = 0; catalog_.get_timestamp(&ticks) == 0) {
    sink_.sample_clock(clock_, ticks, before, sdk::now_ns(CLOCK_MONOTONIC_RAW));
  }
}

Launches::Delivery Decoder::decode(std::span<const api::Header* const> headers, Window window) {
  Launches::Delivery delivery;
  for (const api::Header* header : headers) {
    const bool is_kernel = header->kind == catalog_.kernel_record;
    if (header->category != api::Header::tracing ||
        (!is_kernel && header->kind != catalog_.copy_record)) {
      continue;
    }
    const auto* work = api::whole<api::Work>(header->payload);
    const Stamp stamp = work != nullptr ? Stamp::of(work->external) : Stamp{window};
    if (stamp.window != window) {
      continue;
    }
    ++delivery.count;
    if (const auto* kernel = is_kernel ? api::whole<api::KernelRecord>(work) : nullptr) {
      std::uint64_t& latest = delivery.latest_kernels[kernel->dispatch.queue];
      latest = std::max(latest, kernel->dispatch.number);
      add(*kernel, stamp.stream);
    } else if (const auto* copy = is_kernel ? nullptr : api::whole<api::CopyRecord>(work)) {
      add(*copy, stamp.stream);
    } else {
      sink_.report_loss("record too short");
    }
  }
  batch_.flush();
  return delivery;
}

void Decoder::add(const api::KernelRecord& record, const Stream& stream) {
  const api::Dispatch& dispatch = record.dispatch;
  const Kernel& kernel = describe(dispatch.kernel);
  if (!sink_.wants(TRACEBAY_KIND_KERNEL) &&
      !(kernel.is_collective && sink_.wants(TRACEBAY_KIND_COMMUNICATION))) {
    return;
  }
  const api::Agent* gpu = tracks_.gpu(dispatch.agent);
  if (gpu == nullptr) {
    return sink_.report_loss(unknown_device);
  }
  const api::Dim3 grid = api::blocks_of(dispatch.items, dispatch.block);
  batch_.add({.schema = kernel.is_collective ? collective_schema_ : kernel_schema_,
              .name = kernel.name,
              .track = tracks_.of_kernel(*gpu, stream, dispatch.queue),
              .absent = kernel.registers == 0 ? no_registers : 0,
              .start = record.start,
              .end = record.end,
              .correlation = record.correlation},
             {{.u = kernel.registers},
              {.u = dispatch.queue},
              {.u = dispatch_text_},
              {.u = dispatch.group_bytes},
              {.u = grid[0]},
              {.u = grid[1]},
              {.u = grid[2]},
              {.u = dispatch.block[0]},
              {.u = dispatch.block[1]},
              {.u = dispatch.block[2]}});
}

void Decoder::add(const api::CopyRecord& record, const Stream& stream) {
  if (!sink_.wants(TRACEBAY_KIND_COPY)) {
    return;
  }
  const api::Agent* from = tracks_.gpu(record.from_agent);
  const api::Agent* to = tracks_.gpu(record.to_agent);
  const api::Agent* gpu = from != nullptr ? from : to != nullptr ? to : tracks_.first_gpu();
  if (gpu == nullptr) {
    return sink_.report_loss(unknown_device);
  }
  const bool is_between_peers = from != nullptr && to != nullptr && from != to;
  const Direction& direction = directions[from != nullptr ? 1 : 0][to != nullptr ? 1 : 0];
  batch_.add({.schema = copy_schema_,
              .name = sink_.intern(direction.name),
              .track = tracks_.of_copy(*gpu, stream),
              .absent = is_between_peers ? 0 : no_peers,
              .start = record.start,
              .end = record.end,
              .correlation = record.correlation},
             {{.u = gpu->index},
              {.u = gpu->index},
              {.u = is_between_peers ? to->index : 0},
              {.u = sink_.intern(direction.kind)},
              {.u = record.bytes},
              {.d = sdk::bandwidth(record.bytes, record.start, record.end)}});
}

void Decoder::add(const api::Allocation& change, const inventory::Block& block, bool is_release) {
  if (const api::Agent* gpu = tracks_.gpu(block.agent)) {
    const tracebay_id track = tracks_.of_memory(*gpu);
    memory_.add(batch_, track, change.end, {is_release, block.bytes, change.address, "Device"});
    memory_.add_total(batch_, track, change.end, block.in_use);
    batch_.flush();
  }
}

const Decoder::Kernel& Decoder::describe(std::uint64_t kernel) {
  if (const auto known = kernels_.find(kernel); known != kernels_.end()) {
    return known->second;
  }
  // A program that compiles as it runs makes new ids for ever.
  constexpr std::size_t most_remembered = 65536;
  if (kernels_.size() == most_remembered) {
    kernels_.clear();
  }
  const inventory::Kernel loaded =
      inventory::find_kernel(kernel).value_or(inventory::Kernel{"unnamed kernel"});
  const std::string name = sdk::demangle(loaded.symbol.c_str());
  return kernels_[kernel] = {sink_.intern(name), loaded.registers,
                             name.starts_with("nccl") || name.starts_with("rccl")};
}

void Decoder::show(const sdk::Flight& flight, std::span<const Launches::Kernel> unfinished) {
  std::set<tracebay_id> busy;
  for (const Launches::Kernel& kernel : unfinished) {
    if (const api::Agent* gpu = tracks_.gpu(kernel.agent)) {
      const tracebay_id track = tracks_.of_kernel(*gpu, kernel.stream, kernel.queue);
      if (busy.insert(track).second) {
        flight.set_oldest(track, describe(kernel.id).name, kernel.number);
      }
    }
  }
  for (const tracebay_id track : std::exchange(shown_, busy)) {
    if (!busy.contains(track)) {
      flight.set_idle(track);
    }
  }
}

}  // namespace tracebay::rocm
