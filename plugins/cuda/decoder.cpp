#include "decoder.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <span>
#include <tracebay/sdk/bandwidth.hpp>
#include <tracebay/sdk/demangle.hpp>

#include "names.hpp"

namespace tracebay::cuda {
namespace {

using sdk::field;

constexpr std::size_t remembered_events = 16384;
constexpr std::uint32_t no_stream = std::numeric_limits<std::uint32_t>::max();

constexpr tracebay_field integer(const char* key, std::uint32_t length = 0) {
  return field(key, TRACEBAY_TYPE_INT, 0, length);
}

constexpr tracebay_value number(auto value) { return {.i = static_cast<std::int64_t>(value)}; }

// Every kind of work starts with these, and leaves them out unless it is part of a graph.
constexpr tracebay_field graph = integer("graph id");
constexpr tracebay_field graph_node = field("graph node id", TRACEBAY_TYPE_UINT);
constexpr std::uint32_t no_graph = 0b011;
constexpr std::uint32_t no_occupancy = 0b100;

constexpr std::array kernel_fields{graph,
                                   graph_node,
                                   integer("est. achieved occupancy %"),
                                   integer("context"),
                                   integer("registers per thread"),
                                   integer("shared memory"),
                                   field("blocks per SM", TRACEBAY_TYPE_DOUBLE),
                                   field("warps per SM", TRACEBAY_TYPE_DOUBLE),
                                   integer("grid", 3),
                                   integer("block", 3)};

// All but peer copies leave out the last three.
constexpr std::array transfer_fields{graph,
                                     graph_node,
                                     integer("context"),
                                     field("bytes", TRACEBAY_TYPE_UINT),
                                     sdk::bandwidth_field,
                                     integer("fromDevice"),
                                     integer("inDevice"),
                                     integer("toDevice")};
constexpr std::size_t plain_transfer_fields = transfer_fields.size() - 3;

constexpr std::array sync_fields{integer("wait_on_stream"),
                                 integer("wait_on_cuda_event_record_corr_id"),
                                 integer("wait_on_cuda_event_id"),
                                 field("cuda_sync_kind", TRACEBAY_TYPE_STRING),
                                 integer("stream"),
                                 integer("context")};

template <typename Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

}  // namespace

Decoder::Decoder(const sdk::Sink& sink, tracebay_id clock, std::uint32_t cupti_version,
                 Correlations& correlations, GraphOrigins& origins)
    : sink_(sink),
      clock_(clock),
      batch_(sink),
      correlations_(correlations),
      origins_(origins),
      memory_(sink, "cuda_memory", clock),
      has_sync_ids_(cupti_version >= release::cuda_12_8),
      kernel_schema_(declare_work(TRACEBAY_KIND_KERNEL, "kernel", kernel_fields)),
      collective_schema_(declare_work(TRACEBAY_KIND_COMMUNICATION, "kernel", kernel_fields)),
      copy_schema_(declare_work(TRACEBAY_KIND_COPY, "gpu_memcpy",
                                std::span(transfer_fields).first(plain_transfer_fields))),
      peer_copy_schema_(declare_work(TRACEBAY_KIND_COPY, "gpu_memcpy", transfer_fields)),
      fill_schema_(declare_work(TRACEBAY_KIND_FILL, "gpu_memset",
                                std::span(transfer_fields).first(plain_transfer_fields))),
      graph_schema_(declare_on_device(TRACEBAY_KIND_KERNEL, "kernel", std::array{graph})),
      sync_schema_(declare_on_device(TRACEBAY_KIND_SYNC, "cuda_sync", sync_fields)),
      overhead_schema_(
          sink.declare_schema({TRACEBAY_KIND_OVERHEAD, "overhead", TRACEBAY_ON_THREAD, clock})),
      events_(remembered_events) {}

tracebay_id Decoder::declare_on_device(std::uint32_t kind, const char* category,
                                       std::span<const tracebay_field> fields) const {
  return sink_.declare_schema({kind, category, TRACEBAY_ON_DEVICE, clock_, TRACEBAY_FLOW_END},
                              fields);
}

Decoder::WorkSchemas Decoder::declare_work(std::uint32_t kind, const char* category,
                                           std::span<const tracebay_field> fields) const {
  std::vector<tracebay_field> with_origin{field("graph operators", TRACEBAY_TYPE_STRING),
                                          field("graph ranges", TRACEBAY_TYPE_STRING)};
  std::ranges::copy(fields, std::back_inserter(with_origin));
  return {declare_on_device(kind, category, fields),
          declare_on_device(kind, category, with_origin)};
}

template <typename Record>
void Decoder::add_work(const Record& work) {
  const bool has_times = work.start != 0 && work.start <= work.end;
  // Work has no times if its launch was under way as CUPTI attached.
  if ((!has_times || correlations_.has_leftovers()) &&
      correlations_.widen(work.correlationId) < correlations_.first_call()) {
    return;
  }
  if (ended_at_ == 0) [[likely]] {
    return add(work);
  }
  const bool is_later = correlations_.widen(work.correlationId) > correlations_.latest_call();
  if (has_times && (!is_later || work.start < ended_at_)) {
    add(work);
  } else if (!is_later) {
    sink_.report_loss("unfinished at stop");
  }
}

void Decoder::decode(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return add_work(as<KernelRecord>(record));
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return;  // Enabled only because CUPTI makes no links without them.
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return add_work(as<CopyRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return add_work(as<PeerCopyRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return add_work(as<FillRecord>(record));
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
      return add_work(as<GraphRecord>(record));
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
      return add_work(as<SyncRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return add(as<MemoryRecord>(record));
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT:
      return add(as<EventRecord>(record));
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      return add(as<OverheadRecord>(record));
    case CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION:
      return add(as<CUpti_ActivityExternalCorrelation>(record));
    case CUPTI_ACTIVITY_KIND_DEVICE:
      // Hidden devices are listed too, with numbers that may repeat those of visible ones.
      if (const auto& device = as<DeviceRecord>(record); device.isCudaVisible != 0) {
        devices_[device.id] = Device(device);
      }
      return;
    case CUPTI_ACTIVITY_KIND_CONTEXT:
      context_devices_[as<ContextRecord>(record).contextId] = as<ContextRecord>(record).deviceId;
      return;
    default:
      sink_.report_loss("unknown kind of CUPTI record");
  }
}

template <typename Record>
std::optional<UnfinishedWork> Decoder::describe(const Record& work, std::uint32_t device,
                                                tracebay_id name, const char* symbol) {
  const std::uint64_t correlation = correlations_.widen(work.correlationId);
  if (correlation < correlations_.first_call() ||
      (ended_at_ != 0 && correlation > correlations_.latest_call())) {
    return std::nullopt;
  }
  return UnfinishedWork{device, track_of(device, work.streamId), name, symbol, correlation};
}

std::optional<UnfinishedWork> Decoder::describe(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
      const auto& kernel = as<KernelRecord>(record);
      return kernel.name != nullptr
                 ? describe(kernel, kernel.deviceId, name_of(kernel.name).id, kernel.name)
                 : std::nullopt;
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = as<CopyRecord>(record);
      return describe(copy, copy.deviceId, copy_name_id(copy), "a copy");
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto& copy = as<PeerCopyRecord>(record);
      return describe(copy, copy.deviceId, copy_name_id(copy), "a copy");
    }
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& fill = as<FillRecord>(record);
      return describe(fill, fill.deviceId, sink_.intern(fill_name(fill.memoryKind)), "a fill");
    }
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE: {
      const auto& whole = as<GraphRecord>(record);
      return describe(whole, device_of(whole), graph_name_id(whole), "a graph");
    }
    default:
      return std::nullopt;
  }
}

template <typename Record>
void Decoder::emit_work(const Record& work, WorkSchemas schemas, tracebay_id name,
                        std::uint32_t absent, std::initializer_list<tracebay_value> values) {
  tracebay_record record{.schema = schemas.plain,
                         .name = name,
                         .track = track_of(work.deviceId, work.streamId),
                         .absent = absent | (work.graphId == 0 ? no_graph : 0),
                         .start = work.start,
                         .end = work.end,
                         .correlation = correlations_.widen(work.correlationId)};
  const auto [operators, ranges] =
      work.graphId != 0 ? origins_.of(work.graphNodeId) : GraphOrigins::Origin{};
  if (operators == 0 && ranges == 0) [[likely]] {
    return batch_.add(record, values);
  }
  std::array<tracebay_value, TRACEBAY_MAX_FIELDS> all{{{.u = operators}, {.u = ranges}}};
  std::ranges::copy(values, all.begin() + 2);
  record.schema = schemas.with_origin;
  record.absent = record.absent << 2U | (operators == 0 ? 1U : 0U) | (ranges == 0 ? 2U : 0U);
  batch_.add(record, std::span(all).first(values.size() + 2));
}

void Decoder::add(const KernelRecord& kernel) {
  const KernelName& name = name_of(kernel.name);
  if (!name.is_collective && !sink_.wants(TRACEBAY_KIND_KERNEL)) {
    return;
  }
  const Occupancy occupancy = devices_[kernel.deviceId].occupancy(kernel);
  emit_work(kernel, name.is_collective ? collective_schema_ : kernel_schema_, name.id,
            occupancy.percent < 0 ? no_occupancy : 0,
            {number(kernel.graphId),
             {.u = kernel.graphNodeId},
             number(occupancy.percent),
             number(kernel.contextId),
             number(kernel.registersPerThread),
             number(kernel.staticSharedMemory + kernel.dynamicSharedMemory),
             {.d = occupancy.blocks_per_sm},
             {.d = occupancy.warps_per_sm},
             number(kernel.gridX),
             number(kernel.gridY),
             number(kernel.gridZ),
             number(kernel.blockX),
             number(kernel.blockY),
             number(kernel.blockZ)});
}

template <typename Record>
void Decoder::add_transfer(const Record& work, WorkSchemas schemas, tracebay_id name,
                           std::array<tracebay_value, 3> peers) {
  emit_work(work, schemas, name, 0,
            {number(work.graphId),
             {.u = work.graphNodeId},
             number(work.contextId),
             {.u = work.bytes},
             {.d = sdk::bandwidth(work.bytes, work.start, work.end)},
             peers[0],
             peers[1],
             peers[2]});
}

void Decoder::add(const CopyRecord& copy) { add_transfer(copy, copy_schema_, copy_name_id(copy)); }

void Decoder::add(const PeerCopyRecord& copy) {
  add_transfer(copy, peer_copy_schema_, copy_name_id(copy),
               {number(copy.srcDeviceId), number(copy.deviceId), number(copy.dstDeviceId)});
}

void Decoder::add(const FillRecord& fill) {
  add_transfer(fill, fill_schema_, sink_.intern(fill_name(fill.memoryKind)));
}

void Decoder::add(const GraphRecord& whole) {
  batch_.add({.schema = graph_schema_,
              .name = graph_name_id(whole),
              .track = track_of(device_of(whole), whole.streamId),
              .start = whole.start,
              .end = whole.end,
              .correlation = correlations_.widen(whole.correlationId)},
             {number(whole.graphId)});
}

// The variables of each module that is loaded are left out: the program did not ask for those.
void Decoder::add(const MemoryRecord& memory) {
  const bool is_static = memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC ||
                         memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC;
  if (is_static || (ended_at_ != 0 && memory.timestamp >= ended_at_)) {
    return;
  }
  const bool is_release =
      memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
  const tracebay_id track = track_of(memory.deviceId, no_stream);
  memory_.add(batch_, track, memory.timestamp,
              {is_release, memory.bytes, memory.address, memory_kind_name(memory.memoryKind)});
  if (memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE ||
      memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_ARRAY) {
    const auto bytes = static_cast<std::int64_t>(memory.bytes);
    memory_.add_total(batch_, track, memory.timestamp,
                      memory_in_use_[memory.deviceId] += is_release ? -bytes : bytes);
  }
}

void Decoder::add(const EventRecord& event) {
  events_[event.eventId % events_.size()] = {event.eventId, event.streamId,
                                             correlations_.widen(event.correlationId),
                                             has_sync_ids_ ? event.cudaEventSyncId : 0};
}

const Decoder::RecordedEvent* Decoder::awaited_event(const SyncRecord& sync) const {
  const RecordedEvent& event = events_[sync.cudaEventId % events_.size()];
  const auto calls_since =
      static_cast<std::int32_t>(sync.correlationId - static_cast<std::uint32_t>(event.correlation));
  const bool matches = event.correlation != 0 && event.id == sync.cudaEventId &&
                       (has_sync_ids_ ? event.sync_id == sync.cudaEventSyncId : calls_since > 0);
  return matches ? &event : nullptr;
}

void Decoder::add(const SyncRecord& sync) {
  const auto device = context_devices_.find(sync.contextId);
  if (device == context_devices_.end()) {
    return sink_.report_loss("wait in an unknown context");
  }
  const bool is_for_event = sync.type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE ||
                            sync.type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT;
  const RecordedEvent* event = awaited_event(sync);
  const tracebay_id name = sink_.intern(sync_name(sync.type));
  constexpr tracebay_value none = number(-1);
  batch_.add(
      {.schema = sync_schema_,
       .name = name,
       .track = track_of(device->second, sync.streamId),
       .absent = is_for_event ? 0U : 0b111U,
       .start = sync.start,
       .end = sync.end,
       .correlation = correlations_.widen(sync.correlationId)},
      {event != nullptr ? number(event->stream) : none,
       event != nullptr ? number(event->correlation) : none, number(sync.cudaEventId), number(name),
       sync.streamId != no_stream ? number(sync.streamId) : none, number(sync.contextId)});
}

void Decoder::add(const OverheadRecord& overhead) {
  const bool has_thread = overhead.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
  batch_.add({.schema = overhead_schema_,
              .name = sink_.intern(overhead_name(overhead.overheadKind)),
              .track = has_thread ? overhead.objectId.pt.threadId : 0,
              .start = overhead.start,
              .end = overhead.end});
}

void Decoder::add(const CUpti_ActivityExternalCorrelation& link) {
  for (const std::uint32_t scope : {TRACEBAY_SCOPE_OPERATOR, TRACEBAY_SCOPE_RANGE}) {
    if (link.externalKind == external_kind(scope)) {
      sink_.link(correlations_.widen(link.correlationId), scope, link.externalId);
    }
  }
}

// By content: an address can be reused once a module is unloaded.
const Decoder::KernelName& Decoder::name_of(const char* symbol) {
  symbol = symbol != nullptr ? symbol : "unnamed kernel";
  if (const auto known = kernel_names_.find(std::string_view(symbol));
      known != kernel_names_.end()) {
    return known->second;
  }
  const std::string name = sdk::demangle(symbol);
  return kernel_names_[symbol] = {sink_.intern(name), name.starts_with("nccl")};
}

template <typename Record>
tracebay_id Decoder::copy_name_id(const Record& copy) {
  tracebay_id& name = copy_names_[{copy.copyKind, copy.srcKind, copy.dstKind}];
  if (name == 0) {
    name = sink_.intern(copy_name(copy.copyKind, copy.srcKind, copy.dstKind));
  }
  return name;
}

tracebay_id Decoder::graph_name_id(const GraphRecord& whole) const {
  return sink_.intern("CUDA graph " + std::to_string(whole.graphId));
}

// A graph may begin and end with a function on the host.
std::uint32_t Decoder::device_of(const GraphRecord& whole) const {
  constexpr std::uint32_t host = std::numeric_limits<int>::max();
  if (const std::uint32_t device = whole.deviceId != host ? whole.deviceId : whole.endDeviceId;
      device != host) {
    return device;
  }
  const auto track = std::ranges::find(tracks_, whole.streamId,
                                       [](const auto& each) { return each.first.second; });
  return track != tracks_.end() ? track->first.first : 0;
}

void Decoder::name_stream(std::uint32_t stream, const char* name) {
  stream_names_[stream] = name;
  std::erase_if(tracks_, [&](const auto& track) { return track.first.second == stream; });
}

tracebay_id Decoder::track_of(std::uint32_t device, std::uint32_t stream) {
  tracebay_id& track = tracks_[{device, stream}];
  if (track == 0) {
    devices_[device].declare(sink_, device);
    const auto name = stream_names_.find(stream);
    track = stream != no_stream
                ? sink_.declare_track(
                      {.device = device,
                       .stream = stream,
                       .name = name != stream_names_.end() ? name->second.c_str() : nullptr})
                : sink_.declare_track({.device = device, .stream = 0, .name = "All streams"});
  }
  return track;
}

}  // namespace tracebay::cuda
