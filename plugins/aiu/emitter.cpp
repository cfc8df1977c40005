#include "emitter.hpp"

#include <unistd.h>

#include <algorithm>
#include <tracebay/sdk/bandwidth.hpp>

namespace tracebay::aiu {
namespace {

using sdk::field;

// No field of a record is trusted, so what is kept per distinct value is bounded.
constexpr std::size_t max_tracks = 4096;
constexpr std::size_t max_cached_texts = 16384;

// Kineto's placement, which IBM's tools expect.
constexpr std::uint32_t tids_per_row = 100;
constexpr std::uint32_t memory_tid = 400;
constexpr std::uint64_t first_stream_sort_index = 1000;

constexpr tracebay_field context_field =
    field("context", TRACEBAY_TYPE_UINT, TRACEBAY_FIELD_QUOTED);

enum TransferField : unsigned {
  stream_slot,
  context_slot,
  call_slot,
  bytes_slot,
  bandwidth_slot,
  operation_slot,
  from_device_slot,
  from_context_slot,
  to_device_slot,
  to_context_slot,
  multicast_slot,
  transfer_field_count
};

constexpr std::array<tracebay_field, transfer_field_count> transfer_fields{
    field("stream", TRACEBAY_TYPE_UINT),
    context_field,
    field("call", TRACEBAY_TYPE_STRING),
    field("bytes", TRACEBAY_TYPE_UINT),
    sdk::bandwidth_field,
    field("memory operation id", TRACEBAY_TYPE_UINT),
    field("fromDevice", TRACEBAY_TYPE_UINT),
    field("fromContext", TRACEBAY_TYPE_UINT),
    field("toDevice", TRACEBAY_TYPE_UINT),
    field("toContext", TRACEBAY_TYPE_UINT),
    field("multicast", TRACEBAY_TYPE_BOOL),
};

tracebay_record record_of(tracebay_id schema, tracebay_id name, tracebay_id track,
                          const Work& work) {
  return {.schema = schema,
          .name = name,
          .track = track,
          .start = work.start,
          .end = work.end,
          .correlation = work.correlation};
}

std::array<tracebay_id, 4> declare_calls(const sdk::Sink& sink, bool with_kernels) {
  const sdk::Schema call{.kind = TRACEBAY_KIND_RUNTIME, .category = "privateuse1_runtime"};
  sdk::Schema launch = call;
  launch.flow = TRACEBAY_FLOW_START;
  launch.work = with_kernels ? TRACEBAY_WORK_EXPECTED : TRACEBAY_WORK_OPTIONAL;
  const tracebay_field blocks = field("num_cbs", TRACEBAY_TYPE_UINT);
  return {sink.declare_schema(call), sink.declare_schema(launch, {blocks}),
          sink.declare_schema(call, {blocks}),
          sink.declare_schema(call, {field("bytes", TRACEBAY_TYPE_UINT)})};
}

}  // namespace

Emitter::Emitter(const sdk::Sink& sink, const Selection& selection)
    : sink_(sink),
      wants_memory_(selection.memory),
      wants_kernels_(selection.kernels),
      process_(static_cast<std::uint32_t>(getpid())),
      kernel_schema_(sink.declare_schema({.kind = TRACEBAY_KIND_KERNEL,
                                          .category = "kernel",
                                          .place = TRACEBAY_ON_DEVICE,
                                          .flow = TRACEBAY_FLOW_END},
                                         {context_field, field("queued", TRACEBAY_TYPE_UINT),
                                          field("submitted", TRACEBAY_TYPE_UINT)})),
      copy_schemas_(declare_transfer(TRACEBAY_KIND_COPY, "gpu_memcpy")),
      fill_schemas_(declare_transfer(TRACEBAY_KIND_FILL, "gpu_memset")),
      release_schemas_(declare_transfer(TRACEBAY_KIND_MEMORY, "privateuse1_driver")),
      call_schemas_(declare_calls(sink, selection.kernels)),
      batch_(sink) {}

void Emitter::kernel(const Kernel& kernel) {
  const Work& work = kernel.work;
  awaited_.finished(work.correlation);
  if (const tracebay_id row = track(work.device, Row::stream, work.stream)) {
    batch_.add(record_of(kernel_schema_, intern(kernel.name), row, work),
               {{.u = work.context}, {.u = kernel.queued}, {.u = kernel.submitted}});
  }
}

void Emitter::copy(const Copy& copy) {
  const std::string name = std::string("Memcpy (") + copy.direction + ")";
  if (const tracebay_id row =
          track(copy.work.device, Row::copies, copy.kind * tids_per_row, name.c_str())) {
    transfer(copy_schemas_, row, copy.work, name, copy.direction, copy.bytes, copy.kind,
             copy.peers);
  }
}

void Emitter::fill(const Work& work, std::uint64_t bytes) {
  if (const tracebay_id row = track(work.device, Row::memory, memory_tid, "Memory management")) {
    transfer(fill_schemas_, row, work, "Memset (Device)", "Memset", bytes, std::nullopt);
  }
}

void Emitter::memory(const MemoryOperation& memory) {
  if (!wants_memory_) {
    return;  // These records are on only because memsets need them.
  }
  const Work& work = memory.work;
  const tracebay_id row = track(work.device, Row::memory, memory_tid, "Memory management");
  if (row == 0) {
    return;
  }
  // An allocation also arrives as a memset, so a slice would count it twice.
  if (memory.is_release) {
    transfer(release_schemas_, row, work, "Memory (Release)", "Release", memory.bytes,
             memory.operation);
  }
  constexpr std::uint64_t accelerator_device_type = 1;
  const tracebay_value change{.u = memory.is_release ? 0 - memory.bytes : memory.bytes};
  batch_.add({.schema = total_schema(work.device),
              .name = intern("[memory]"),
              .track = process_,
              .start = work.start,
              .end = work.start},
             {change,
              change,
              {.u = 0},
              {.u = memory.address},
              {.u = work.device},
              {.u = accelerator_device_type}});
}

void Emitter::call(const Call& call) {
  if (call.role == CallRole::kernel_launch && wants_kernels_) {
    if (!takes_launches_) {
      return;
    }
    awaited_.launched(call.correlation);
  }
  batch_.add({.schema = call_schemas_[static_cast<std::size_t>(call.role)],
              .name = intern(call.name),
              // To the host 0 means the calling thread, which only delivers the buffer.
              .track = call.thread != 0 ? call.thread : process_,
              .start = call.start,
              .end = call.end,
              .correlation = call.correlation},
             {{.u = call.data}});
}

void Emitter::skip_kind(std::uint8_t kind) const {
  sink_.warn("skipping records of kind " + std::to_string(kind) + ", whose layout is unknown");
  sink_.report_loss("unknown record kind");
}

void Emitter::skip_size(const char* noun, std::size_t size, std::size_t expected) const {
  sink_.warn(std::string("skipping ") + noun + " records: libaiupti's have " +
             std::to_string(size) + " bytes, and this build expects " + std::to_string(expected) +
             ". Rebuild Tracebay with -Daiu_sdk set to the SDK of this libaiupti");
  sink_.report_loss("record size mismatch");
}

Emitter::TransferSchemas Emitter::declare_transfer(std::uint32_t kind, const char* category) {
  const sdk::Schema schema{.kind = kind, .category = category, .place = TRACEBAY_ON_DEVICE};
  auto textual = transfer_fields;
  textual[bandwidth_slot].type = TRACEBAY_TYPE_STRING;
  return {sink_.declare_schema(schema, transfer_fields), sink_.declare_schema(schema, textual)};
}

void Emitter::transfer(TransferSchemas schemas, tracebay_id track, const Work& work,
                       std::string_view name, std::string_view call, std::uint64_t bytes,
                       std::optional<std::uint32_t> operation, const std::optional<Peers>& peers) {
  const bool timed = work.start != work.end;
  tracebay_record record =
      record_of(timed ? schemas.timed : schemas.instantaneous, intern(name), track, work);
  record.absent = (1U << transfer_field_count) - 1;
  std::array<tracebay_value, transfer_field_count> values{};
  const auto set = [&](TransferField slot, tracebay_value value) {
    values[slot] = value;
    record.absent &= ~(1U << slot);
  };
  set(stream_slot, {.u = work.stream});
  set(context_slot, {.u = work.context});
  set(call_slot, {.u = intern(call)});
  set(bytes_slot, {.u = bytes});
  set(bandwidth_slot, timed ? tracebay_value{.d = sdk::bandwidth(bytes, work.start, work.end)}
                            : tracebay_value{.u = intern("N/A")});
  if (operation) {
    set(operation_slot, {.u = *operation});
  }
  if (peers) {
    set(from_device_slot, {.u = peers->from_device});
    set(from_context_slot, {.u = peers->from_context});
    if (peers->to_device == Peers::multicast) {
      set(multicast_slot, {.u = 1});
    } else {
      set(to_device_slot, {.u = peers->to_device});
      set(to_context_slot, {.u = peers->to_context});
    }
  }
  batch_.add(record, values);
}

tracebay_id Emitter::track(std::uint32_t device, Row row, std::uint32_t number, const char* name) {
  const std::tuple key(device, row, number);
  if (const auto known = tracks_.find(key); known != tracks_.end()) {
    return known->second;
  }
  if (tracks_.size() == max_tracks) {
    sink_.report_loss("too many devices and streams");
    return 0;
  }
  const std::string label = "AIU " + std::to_string(device);
  sink_.declare_device(device, label, label, std::array{sdk::arg("type", "AIU")});

  tracebay_track declared{.device = device, .flags = TRACEBAY_TRACK_PLACED, .tid = number};
  std::uint64_t sort_index = number;
  std::string title;
  if (row == Row::stream) {
    declared.stream = number;
    sort_index += first_stream_sort_index;
  } else {
    title = std::string(name) + ":";
    declared.name = title.c_str();
    declared.lane_name = " ";
    declared.spare_tids = tids_per_row - 1;
  }
  declared.sort_index = static_cast<std::int32_t>(std::min<std::uint64_t>(sort_index, INT32_MAX));
  return tracks_[key] = sink_.declare_track(declared);
}

// A running total belongs to a schema, so each device has its own.
tracebay_id Emitter::total_schema(std::uint32_t device) {
  tracebay_id& schema = total_schemas_[device];
  if (schema == 0) {
    schema = sink_.declare_schema(
        {.kind = TRACEBAY_KIND_MEMORY,
         .category = "cpu_instant_event",
         .shape = TRACEBAY_SHAPE_INSTANT},
        {field("Bytes", TRACEBAY_TYPE_INT),
         field("Total Allocated", TRACEBAY_TYPE_INT, TRACEBAY_FIELD_RUNNING_TOTAL),
         field("Total Reserved", TRACEBAY_TYPE_UINT), field("Addr", TRACEBAY_TYPE_UINT),
         field("Device Id", TRACEBAY_TYPE_UINT), field("Device Type", TRACEBAY_TYPE_UINT)});
  }
  return schema;
}

tracebay_id Emitter::intern(std::string_view text) {
  if (const auto known = texts_.find(text); known != texts_.end()) {
    return known->second;
  }
  if (texts_.size() == max_cached_texts) {
    texts_.clear();
  }
  return texts_.emplace(text, sink_.intern(text)).first->second;
}

}  // namespace tracebay::aiu
