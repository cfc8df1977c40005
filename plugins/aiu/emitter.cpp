#include "emitter.hpp"

#include <unistd.h>

#include <algorithm>
#include <tracebay/sdk/bandwidth.hpp>
#include <utility>
#include <vector>

#include "fields.hpp"

namespace tracebay::aiu {
namespace {

// No field of a record is trusted, so what is kept per distinct value is bounded.
constexpr std::size_t max_tracks = 4096;
constexpr std::size_t max_cached_texts = 16384;

// Kineto's placement, which IBM's tools expect.
constexpr std::uint32_t tids_per_row = 100;
constexpr std::uint32_t memory_tid = 400;
constexpr std::uint32_t cycles_tid = 900;
constexpr std::uint64_t first_stream_sort_index = 1000;

std::vector<tracebay_field> joined(std::initializer_list<std::span<const tracebay_field>> lists) {
  std::vector<tracebay_field> fields;
  for (const auto list : lists) {
    fields.insert(fields.end(), list.begin(), list.end());
  }
  return fields;
}

std::optional<std::uint64_t> unless_zero(std::uint64_t number) {
  return number != 0 ? std::optional(number) : std::nullopt;
}

// A stamp of 0 is none. The counter has 32 bits, so in a long kernel it may have turned unseen.
std::optional<std::uint64_t> cycles_between(std::uint64_t first, std::uint64_t second,
                                            const Work& work) {
  constexpr std::uint64_t longest_sure_ns = 2'000'000'000;
  if (first == 0 || second == 0 || work.end - work.start > longest_sure_ns) {
    return std::nullopt;
  }
  const auto cycles = static_cast<std::uint32_t>(second - first);
  return cycles <= INT32_MAX ? std::optional<std::uint64_t>(cycles) : std::nullopt;
}

tracebay_record record_of(tracebay_id schema, tracebay_id name, tracebay_id track,
                          const Work& work) {
  return {.schema = schema,
          .name = name,
          .track = track,
          .start = work.start,
          .end = work.end,
          .correlation = work.correlation};
}

}  // namespace

// The first schema of a category gives it its kind, so copies come before collectives.
Emitter::Emitter(const sdk::Context& sink, const Selection& selection, IdStamp stamp)
    : sink_(sink),
      selection_(selection),
      stamp_(stamp),
      process_(static_cast<std::uint32_t>(getpid())),
      kernel_schema_(sink.declare_schema({.kind = TRACEBAY_KIND_KERNEL,
                                          .category = "kernel",
                                          .place = TRACEBAY_ON_DEVICE,
                                          .flow = TRACEBAY_FLOW_END},
                                         joined({kernel_fields, detail_fields}))),
      copy_schemas_(declare_transfer(TRACEBAY_KIND_COPY, "gpu_memcpy", true)),
      collective_schemas_(declare_transfer(TRACEBAY_KIND_COMMUNICATION, "gpu_memcpy", true)),
      fill_schemas_(declare_transfer(TRACEBAY_KIND_FILL, "gpu_memset", false)),
      release_schemas_(declare_transfer(TRACEBAY_KIND_MEMORY, "privateuse1_driver", false)),
      batch_(sink) {}

void Emitter::kernel(const Kernel& kernel) {
  const Work& work = kernel.work;
  awaited_.finished(work.correlation);
  const tracebay_id row = track(work.device, Row::stream, work.stream);
  if (row == 0) {
    return;
  }
  Arguments arguments;
  arguments.add(work.context).add(kernel.queued).add(kernel.submitted);
  append(arguments, kernel.details);
  add(record_of(kernel_schema_, intern(kernel.name), row, work), arguments);
  if (selection_.cycles && kernel.details.cycles) {
    count_cycles(kernel);
  }
}

void Emitter::copy(const Copy& copy) {
  const std::string name = std::string("Memcpy (") + copy.direction + ")";
  const tracebay_id row =
      track(copy.work.device, Row::copies, copy.kind * tids_per_row, name.c_str());
  if (row == 0) {
    return;
  }
  Arguments arguments = transfer_arguments(copy.work, copy.direction, copy.bytes);
  arguments.add(copy.kind);
  if (!copy.peers) {
    arguments.skip(peer_fields.size());
  } else if (const Peers& peers = *copy.peers; peers.to_device == Peers::multicast) {
    arguments.add(peers.from_device).add(peers.from_context).skip(2).add(1);
  } else {
    arguments.add(peers.from_device).add(peers.from_context);
    arguments.add(peers.to_device).add(peers.to_context).skip(1);
  }
  Details details = copy.details;
  if (details.cycles == CycleStamps{}) {
    details.cycles.reset();  // Older runtimes count no cycles for a copy.
  }
  append(arguments, details);
  const bool is_collective = !details.collective.empty() || details.collective_id;
  add_transfer(is_collective ? collective_schemas_ : copy_schemas_, row, copy.work, name,
               arguments);
}

void Emitter::fill(const Work& work, std::uint64_t bytes) {
  if (const tracebay_id row = track(work.device, Row::memory, memory_tid, "Memory management")) {
    add_memory_work(fill_schemas_, row, work, "Memset (Device)",
                    transfer_arguments(work, "Memset", bytes).skip(1));
  }
}

void Emitter::memory(const MemoryOperation& memory) {
  if (!selection_.memory) {
    return;  // These records are on only because memsets need them.
  }
  const Work& work = memory.work;
  const tracebay_id row = track(work.device, Row::memory, memory_tid, "Memory management");
  if (row == 0) {
    return;
  }
  // An allocation also arrives as a memset, so a slice would count it twice.
  if (memory.is_release) {
    add_memory_work(release_schemas_, row, work, "Memory (Release)",
                    transfer_arguments(work, "Release", memory.bytes).add(memory.operation));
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
  if (call.role == CallRole::kernel_launch && selection_.kernels) {
    if (!takes_launches_) {
      return;
    }
    awaited_.launched(call.correlation);
  }
  const std::uint64_t correlation = call.role != CallRole::plain ? call.correlation : 0;
  Arguments arguments;
  arguments.add(unless_zero(correlation == 0 ? call.correlation : 0));
  arguments.add(call.calibrated_device).add(call.data);
  add({.schema = call_schema(call),
       .name = intern(call.name),
       // To the host 0 means the calling thread, which only delivers the buffer.
       .track = call.thread != 0 ? call.thread : process_,
       .start = call.start,
       .end = call.end,
       .correlation = correlation},
      arguments);
  for (const std::uint32_t scope : {TRACEBAY_SCOPE_OPERATOR, TRACEBAY_SCOPE_RANGE}) {
    if (const std::uint64_t id = stamp_.id_in(call.stamps[scope]); id != 0 && correlation != 0) {
      sink_.link(correlation, scope, id);
    }
  }
}

void Emitter::thread(std::uint32_t process, std::uint32_t thread, std::string_view name) const {
  if (sink_.is_offered() && process == process_ && thread != 0 && !name.empty()) {
    sink_.name_thread(thread, std::string(name).c_str());
  }
}

void Emitter::skip_kind(std::uint8_t kind) const {
  sink_.warn("skipping records of kind " + std::to_string(kind) + ", whose layout is unknown");
  sink_.report_loss("unknown record kind");
}

void Emitter::skip_size(const char* noun, std::size_t size, std::size_t expected) const {
  sink_.warn(std::string("skipping ") + noun + " records: libaiupti's have " +
             std::to_string(size) + " bytes, and this build expects " + std::to_string(expected) +
             ". Rebuild the plugin with -Daiu_sdk set to the SDK of this libaiupti");
  sink_.report_loss("record size mismatch");
}

Emitter::TransferSchemas Emitter::declare_transfer(std::uint32_t kind, const char* category,
                                                   bool is_copy) {
  const sdk::Schema schema{.kind = kind,
                           .category = category,
                           .place = TRACEBAY_ON_DEVICE,
                           .flow = is_copy ? TRACEBAY_FLOW_END : TRACEBAY_FLOW_NONE};
  auto fields = is_copy ? joined({transfer_fields, peer_fields, detail_fields})
                        : joined({transfer_fields, {&other_id_field, 1}});
  const tracebay_id timed = sink_.declare_schema(schema, fields);
  fields[bandwidth_index].type = TRACEBAY_TYPE_STRING;
  return {timed, sink_.declare_schema(schema, fields)};
}

// All of transfer_fields but the last.
Arguments Emitter::transfer_arguments(const Work& work, std::string_view call,
                                      std::uint64_t bytes) {
  Arguments arguments;
  arguments.add(work.stream).add(work.context).add(intern(call)).add(bytes);
  return work.start != work.end ? arguments.add_real(sdk::bandwidth(bytes, work.start, work.end))
                                : arguments.add(intern("N/A"));
}

void Emitter::add_transfer(TransferSchemas schemas, tracebay_id track, const Work& work,
                           std::string_view name, const Arguments& arguments) {
  const tracebay_id schema = work.start != work.end ? schemas.timed : schemas.instantaneous;
  add(record_of(schema, intern(name), track, work), arguments);
}

// Allocations are numbered apart from launches.
void Emitter::add_memory_work(TransferSchemas schemas, tracebay_id track, Work work,
                              std::string_view name, Arguments arguments) {
  arguments.add(unless_zero(std::exchange(work.correlation, 0)));
  add_transfer(schemas, track, work, name, arguments);
}

void Emitter::add(tracebay_record record, const Arguments& arguments) {
  record.absent = arguments.absent();
  batch_.add(record, arguments.values());
}

void Emitter::append(Arguments& arguments, const Details& details) {
  const auto text = [&](std::string_view given) {
    return unless_zero(given.empty() ? 0 : intern(given));
  };
  const bool is_estimate = details.times_are_estimated.value_or(false);
  if (is_estimate && !std::exchange(has_estimates_, true)) {
    sink_.warn(
        "IBM's runtime only estimated the times of some kernels or copies. Their timestamp_source "
        "says so");
  }
  arguments.add(text(is_estimate                   ? "estimated (host completion, 1 ns/tick)"
                     : details.times_are_estimated ? "calibrated"
                                                   : ""));
  arguments.add_array(details.cycles).add_real(details.power);
  arguments.add(details.firmware_begin).add(details.firmware_end).add(details.block_index);
  arguments.add(text(details.collective)).add(text(details.algorithm));
  arguments.add(details.collective_bytes).add(details.collective_id);
}

void Emitter::count_cycles(const Kernel& kernel) {
  const CycleStamps stamps = kernel.details.cycles.value_or(CycleStamps{});
  Arguments phases;
  for (std::size_t index = 0; index < phase_fields.size(); ++index) {
    phases.add(cycles_between(stamps[index], stamps[index + 1], kernel.work));
  }
  if (phases.is_empty()) {
    return;
  }
  if (cycles_schema_ == 0) {
    cycles_schema_ = sink_.declare_schema({.kind = TRACEBAY_KIND_COUNTER,
                                           .category = "aiu_cycles",
                                           .place = TRACEBAY_ON_DEVICE,
                                           .units = phase_units.data()},
                                          phase_fields);
  }
  if (const tracebay_id row = track(kernel.work.device, Row::cycles, cycles_tid, "Cycles")) {
    add(record_of(cycles_schema_, intern(kernel.name), row, kernel.work), phases);
  }
}

tracebay_id Emitter::call_schema(const Call& call) {
  tracebay_id& known = call_schemas_[{call.role, call.data_key}];
  if (known == 0) {
    sdk::Schema schema{.kind = TRACEBAY_KIND_RUNTIME, .category = "privateuse1_runtime"};
    if (call.role >= CallRole::launch) {
      schema.flow = TRACEBAY_FLOW_START;
      // Real traces have launches of transfers for which no copy was reported.
      schema.work = call.role == CallRole::kernel_launch && selection_.kernels
                        ? TRACEBAY_WORK_EXPECTED
                        : TRACEBAY_WORK_OPTIONAL;
    }
    const std::array fields{other_id_field, field("calibration_device", TRACEBAY_TYPE_UINT),
                            field(call.data_key, TRACEBAY_TYPE_UINT)};
    known = sink_.declare_schema(
        schema, std::span(fields).first(fields.size() - (call.data_key == nullptr ? 1 : 0)));
  }
  return known;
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
