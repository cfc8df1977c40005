#include "records.hpp"

#include <tracebay/sdk/bandwidth.hpp>

namespace tracebay::opencl {
namespace {

using sdk::field;

tracebay_id declare_call(const sdk::Sink& sink, std::uint32_t flow, std::uint32_t work) {
  return sink.declare_schema({TRACEBAY_KIND_RUNTIME, "opencl_runtime", TRACEBAY_ON_THREAD,
                              TRACEBAY_CLOCK_MONOTONIC_RAW, flow, TRACEBAY_SHAPE_SLICE, work},
                             {field("error", TRACEBAY_TYPE_INT)});
}

sdk::Schema on_device(std::uint32_t kind, const char* category) {
  return {kind, category, TRACEBAY_ON_DEVICE, TRACEBAY_CLOCK_MONOTONIC_RAW, TRACEBAY_FLOW_END};
}

tracebay_id declare_transfer(const sdk::Sink& sink, std::uint32_t kind, const char* category) {
  return sink.declare_schema(on_device(kind, category),
                             {field("bytes", TRACEBAY_TYPE_UINT), sdk::bandwidth_field});
}

tracebay_id declare_kernel(const sdk::Sink& sink) {
  return sink.declare_schema(
      on_device(TRACEBAY_KIND_KERNEL, "kernel"),
      {field("grid", TRACEBAY_TYPE_UINT, 0, 3), field("block", TRACEBAY_TYPE_UINT, 0, 3),
       field("global size", TRACEBAY_TYPE_UINT, 0, 3)});
}

void emit_kernel(const sdk::Sink& sink, tracebay_record record, const Extent& extent) {
  constexpr std::uint32_t grid_and_block = 0b011;
  constexpr std::uint32_t global_size = 0b100;
  std::array<tracebay_value, 9> values{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t global = extent.global[axis];
    const std::uint64_t local = extent.local[axis];
    values[axis].u = local != 0 ? (global + local - 1) / local : 0;
    values[3 + axis].u = local;
    values[6 + axis].u = global;
  }
  record.absent =
      (extent.local[0] == 0 ? grid_and_block : 0) | (extent.global[0] == 0 ? global_size : 0);
  record.values = values.data();
  sink.emit(record);
}

void emit_transfer(const sdk::Sink& sink, tracebay_record record, const Extent& extent) {
  const std::uint64_t bytes = extent.bytes.value_or(0);
  const std::array<tracebay_value, 2> values{
      {{.u = bytes}, {.d = sdk::bandwidth(bytes, record.start, record.end)}}};
  record.absent = extent.bytes ? 0 : 0b11;
  record.values = values.data();
  sink.emit(record);
}

}  // namespace

Records::Records(const sdk::Sink& sink)
    : sink_(sink),
      call_schema_(declare_call(sink, TRACEBAY_FLOW_NONE, TRACEBAY_WORK_OPTIONAL)),
      launch_schema_(declare_call(sink, TRACEBAY_FLOW_START, TRACEBAY_WORK_EXPECTED)),
      kernel_schema_(declare_kernel(sink)),
      copy_schema_(declare_transfer(sink, TRACEBAY_KIND_COPY, "gpu_memcpy")),
      fill_schema_(declare_transfer(sink, TRACEBAY_KIND_FILL, "gpu_memset")) {}

tracebay_id Records::track_of(const Queue& queue) {
  const Device& device = queue.device;
  tracebay_id& track = tracks_[{device.index, queue.handle}];
  if (track == 0) {
    const std::array properties{
        sdk::arg("totalGlobalMem", device.memory), sdk::arg("numSms", device.compute_units),
        sdk::arg("platform", device.platform.c_str()), sdk::arg("driver", device.driver.c_str())};
    sink_.declare_device(device.index, device.name, device.label, properties);
    track = sink_.declare_track({.device = device.index,
                                 .stream = reinterpret_cast<std::uintptr_t>(queue.handle),
                                 .flags = TRACEBAY_TRACK_QUEUE_HANDLE});
  }
  return track;
}

void Records::emit(const Call& call, std::uint64_t correlation, bool starts_work) const {
  if (sink_.wants(TRACEBAY_KIND_RUNTIME)) {
    const tracebay_value error{.i = call.status};
    sink_.emit({.schema = starts_work ? launch_schema_ : call_schema_,
                .name = sink_.intern(call.name),
                .absent = call.status == CL_SUCCESS ? 1U : 0U,
                .start = call.time.start,
                .end = call.time.end,
                .correlation = correlation,
                .values = &error});
  }
}

void Records::emit(const Command& command, const DeviceTimes& times, std::uint64_t seen_complete) {
  const Span run = clocks_[command.device].to_host(times, command.call, seen_complete);
  tracebay_record record{.name = command.name,
                         .track = command.track,
                         .start = run.start,
                         .end = run.end,
                         .correlation = command.correlation};
  if (command.kind == TRACEBAY_KIND_KERNEL) {
    record.schema = kernel_schema_;
    emit_kernel(sink_, record, command.extent);
  } else {
    record.schema = command.kind == TRACEBAY_KIND_COPY ? copy_schema_ : fill_schema_;
    emit_transfer(sink_, record, command.extent);
  }
}

}  // namespace tracebay::opencl
