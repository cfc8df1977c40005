#include "schemas.hpp"

#include <array>
#include <initializer_list>
#include <span>
#include <tracebay/sdk/bandwidth.hpp>
#include <vector>

namespace tracebay::xpu {
namespace {

using Fields = std::span<const tracebay_field>;

constexpr tracebay_field number(const char* key) { return sdk::field(key, TRACEBAY_TYPE_UINT); }
constexpr tracebay_field text(const char* key) { return sdk::field(key, TRACEBAY_TYPE_STRING); }
constexpr tracebay_field handle(const char* key) { return sdk::field(key, TRACEBAY_TYPE_HANDLE); }
constexpr tracebay_field moment(const char* key) {
  return sdk::field(key, TRACEBAY_TYPE_TIMESTAMP, TRACEBAY_FIELD_QUOTED);
}
constexpr tracebay_field offset(const char* key) {
  return sdk::field(key, TRACEBAY_TYPE_DURATION, TRACEBAY_FIELD_QUOTED);
}

constexpr std::array device_fields{
    number("sycl queue"),
    handle("context"),
    handle("l0 queue"),
    moment("appended"),
    offset("appended_rel_to_start"),
    moment("submitted"),
    offset("submitted_rel_to_start"),
    number("engine_ordinal"),
    number("engine_index"),
};
constexpr std::array kernel_fields{
    number("kernel_id"),
    number("sycl_node_id"),
    number("sycl_invocation_id"),
    moment("sycl_task_begin"),
    offset("sycl_task_begin_rel_to_start"),
    moment("sycl_enqk_begin"),
    offset("sycl_enqk_begin_rel_to_start"),
    text("source_file_name"),
    number("source_line_number"),
};
// Kineto's spelling, which its readers look for.
constexpr std::array memory_fields{text("l0 call"), number("memory opration id"), number("bytes"),
                                   sdk::bandwidth_field};
constexpr std::array peer_fields{number("fromDevice"), number("toDevice")};

tracebay_id waits(const sdk::Sink& sink, std::uint32_t place) {
  return sink.declare_schema(
      {.kind = TRACEBAY_KIND_SYNC, .category = "xpu_sync", .place = place},
      {text("Type"), handle("Context_handle"), handle("Queue_handle"), handle("Event_handle"),
       number("Number_wait_events"), number("Return_code")});
}

tracebay_id on_device(const sdk::Sink& sink, std::uint32_t kind, const char* category,
                      std::initializer_list<Fields> groups) {
  std::vector<tracebay_field> fields(device_fields.begin(), device_fields.end());
  for (const Fields group : groups) {
    fields.insert(fields.end(), group.begin(), group.end());
  }
  return sink.declare_schema(
      {.kind = kind, .category = category, .place = TRACEBAY_ON_DEVICE, .flow = TRACEBAY_FLOW_END},
      fields);
}

Schemas::Calls calls(const sdk::Sink& sink, sdk::Schema launch) {
  sdk::Schema other = launch;
  launch.work = TRACEBAY_WORK_EXPECTED;
  other.work = TRACEBAY_WORK_OPTIONAL;
  return {sink.declare_schema(launch), sink.declare_schema(other)};
}

}  // namespace

Schemas::Schemas(const sdk::Sink& sink)
    : kernel(on_device(sink, TRACEBAY_KIND_KERNEL, "kernel", {kernel_fields})),
      copy(on_device(sink, TRACEBAY_KIND_COPY, "gpu_memcpy", {memory_fields})),
      peer_copy(on_device(sink, TRACEBAY_KIND_COPY, "gpu_memcpy", {memory_fields, peer_fields})),
      fill(on_device(sink, TRACEBAY_KIND_FILL, "gpu_memset", {memory_fields})),
      runtime(calls(
          sink,
          {.kind = TRACEBAY_KIND_RUNTIME, .category = "xpu_runtime", .flow = TRACEBAY_FLOW_START})),
      // No flow: a driver call has the correlation id of the runtime call that made it.
      driver(calls(sink, {.kind = TRACEBAY_KIND_DRIVER, .category = "xpu_driver"})),
      wait(waits(sink, TRACEBAY_ON_THREAD)),
      barrier(waits(sink, TRACEBAY_ON_DEVICE)),
      communication(sink.declare_schema(
          {.kind = TRACEBAY_KIND_COMMUNICATION, .category = "collective_comm"},
          {number("Communicator_id"), number("bytes sent"), number("bytes received")})),
      overhead(sink.declare_schema(
          {.kind = TRACEBAY_KIND_OVERHEAD, .category = "overhead"},
          {number("overhead cost"), number("overhead count"), text("overhead occupancy")})) {}

}  // namespace tracebay::xpu
