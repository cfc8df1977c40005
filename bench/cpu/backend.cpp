// A backend that decodes the kernels of vendor.hpp with the SDK, as the real ones do.
#include <string>
#include <tracebay/sdk/plugin_table.hpp>
#include <tracebay/sdk/record_batch.hpp>
#include <unordered_map>

#include "bench/cpu/vendor.hpp"

namespace tracebay::bench {
namespace {

class Backend;
Backend* started = nullptr;

class Backend {
public:
  static void probe(std::uint32_t /*flags*/, std::string& /*library*/) {}

  explicit Backend(const tracebay_plugin_options& options) : sink_(options) {}

  tracebay_status start() {
    sink_.declare_device(0, "Benchmark", "GPU 0");
    for (std::uint32_t stream = 1; stream <= stream_count; ++stream) {
      tracks_[stream] = sink_.declare_track({.stream = stream});
    }
    schema_ = declare_kernel(TRACEBAY_FLOW_NONE);
    launched_schema_ = declare_kernel(TRACEBAY_FLOW_END);
    launch_schema_ = sink_.declare_schema({.kind = TRACEBAY_KIND_RUNTIME,
                                           .category = "bench_runtime",
                                           .place = TRACEBAY_ON_THREAD,
                                           .flow = TRACEBAY_FLOW_START},
                                          {});
    started = this;
    return TRACEBAY_OK;
  }

  void flush() {}
  void stop() { started = nullptr; }

  void deliver(std::uint64_t count) {
    sdk::RecordBatch batch(sink_);
    deliver_kernels(count, [&](const VendorKernel& kernel) { add(batch, schema_, kernel); });
  }

  // A call, and the kernel that it starts at once.
  void launch() {
    const std::uint64_t now = sdk::now_ns(CLOCK_REALTIME);
    VendorKernel kernel = vendor_kernel(launches_);
    stamp(kernel, launches_++, now + 10);
    sdk::RecordBatch batch(sink_);
    batch.add({.schema = launch_schema_,
               .name = name_id("benchLaunchKernel"),
               .start = now,
               .end = now + 5,
               .correlation = kernel.correlation},
              {});
    add(batch, launched_schema_, kernel);
  }

private:
  tracebay_id declare_kernel(std::uint32_t flow) {
    return sink_.declare_schema({.kind = TRACEBAY_KIND_KERNEL,
                                 .category = "kernel",
                                 .place = TRACEBAY_ON_DEVICE,
                                 .flow = flow},
                                {sdk::field("context", TRACEBAY_TYPE_UINT),
                                 sdk::field("registers per thread", TRACEBAY_TYPE_UINT),
                                 sdk::field("shared memory", TRACEBAY_TYPE_UINT),
                                 sdk::field("grid", TRACEBAY_TYPE_INT, 0, 3),
                                 sdk::field("block", TRACEBAY_TYPE_INT, 0, 3)});
  }

  void add(sdk::RecordBatch& batch, tracebay_id schema, const VendorKernel& kernel) {
    batch.add({.schema = schema,
               .name = name_id(kernel.name),
               .track = tracks_[kernel.stream],
               .start = kernel.start,
               .end = kernel.end,
               .correlation = kernel.correlation},
              {{.u = kernel.context},
               {.u = kernel.registers},
               {.u = kernel.shared_memory},
               {.i = kernel.grid[0]},
               {.i = kernel.grid[1]},
               {.i = kernel.grid[2]},
               {.i = kernel.block[0]},
               {.i = kernel.block[1]},
               {.i = kernel.block[2]}});
  }

  tracebay_id name_id(const char* name) {
    tracebay_id& id = names_[name];
    if (id == 0) {
      id = sink_.intern(name);
    }
    return id;
  }

  sdk::Sink sink_;
  tracebay_id schema_ = 0;
  tracebay_id launched_schema_ = 0;
  tracebay_id launch_schema_ = 0;
  std::uint32_t launches_ = 0;
  std::array<tracebay_id, stream_count + 1> tracks_{};
  std::unordered_map<const char*, tracebay_id> names_;
};

constexpr tracebay_plugin table = sdk::plugin_table<Backend>("bench", "1");

}  // namespace
}  // namespace tracebay::bench

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t /*host_abi_version*/) {
  return &tracebay::bench::table;
}

// Stands for the vendor's callback with its full buffers.
extern "C" TRACEBAY_EXPORT void bench_deliver(std::uint64_t count) {
  tracebay::bench::started->deliver(count);
}

extern "C" TRACEBAY_EXPORT void bench_launch() { tracebay::bench::started->launch(); }
