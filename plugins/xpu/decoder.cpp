#include "decoder.hpp"

#include <array>
#include <cstring>
#include <tracebay/sdk/bandwidth.hpp>

namespace tracebay::xpu {
namespace {

constexpr std::array overhead_causes{"Unknown",      "Unknown", "Resource",
                                     "Buffer Flush", "Driver",  "Instrumentation"};
constexpr std::array synchronization_types{
    "UNKNOWN",    "GPU_BARRIER_EXECUTION", "GPU_BARRIER_MEMORY", "HOST_FENCE",
    "HOST_EVENT", "HOST_COMMAND_LIST",     "HOST_COMMAND_QUEUE", "HOST_DEVICE"};

// PTI's own words for these changed after 1.0, and names in traces should not.
constexpr std::array memory_types{"MEMORY(Unknown)", "HOST", "DEVICE", "SHARED"};

constexpr std::size_t most_held_barriers = 4096;  // Of one queue.
constexpr const char* homeless_barrier = "barrier on a queue whose device is unknown";

const char* name_in(std::span<const char* const> names, std::uint32_t number) {
  return names[number < names.size() ? number : 0];
}

std::string text_or_empty(const char* pointer) { return pointer != nullptr ? pointer : ""; }

// PTI leaves out the thread of a memory call that submits nothing, such as an allocation. The host
// would take 0 for the thread that emits, so these get a number that no Linux thread has.
template <typename Record>
std::uint32_t thread_of(const Record& record) {
  constexpr std::uint32_t unknown_thread = 9999999;
  return record.thread != 0 ? record.thread : unknown_thread;
}

template <typename Record>
std::optional<Record> read(std::span<const std::uint8_t> bytes, const sdk::Sink& sink) {
  if (bytes.size() < sizeof(Record)) {
    sink.report_loss("record shorter than its kind");
    return std::nullopt;
  }
  Record record;
  std::memcpy(&record, bytes.data(), sizeof record);
  return record;
}

}  // namespace

// A record for the host, whose values are added in the order of its schema.
class Decoder::Event {
public:
  explicit Event(const tracebay_record& record) : record_(record) {}

  Event& add(std::uint64_t value, bool present = true) {
    record_.absent |= present ? 0U : 1U << count_;
    values_[count_++].u = value;
    return *this;
  }

  Event& add_fraction(double value) {
    values_[count_++].d = value;
    return *this;
  }

  // A time and its distance from the start. What PTI did not collect is 0 or, in 0.10.1, the
  // time when the machine booted.
  Event& add_time(std::uint64_t time, std::uint64_t earliest) {
    return add(time, time >= earliest).add(time - record_.start, time >= earliest);
  }

  [[nodiscard]] const tracebay_record& record() const { return record_; }

  void emit(sdk::RecordBatch& batch) const {
    batch.add(record_, std::span(values_.data(), count_));
  }

private:
  tracebay_record record_;
  std::array<tracebay_value, 18> values_{};
  std::size_t count_ = 0;
};

Decoder::Decoder(const Pti& pti, const sdk::Sink& sink, Tracks& tracks, KernelMetrics& metrics,
                 std::uint64_t earliest, FrameworkIds stale)
    : pti_(pti),
      sink_(sink),
      schemas_(sink),
      tracks_(tracks),
      metrics_(metrics),
      earliest_(earliest),
      stale_(std::move(stale)) {}

void Decoder::decode(Bytes bytes, sdk::RecordBatch& batch) {
  const Dialect& dialect = pti_.dialect();
  switch (read<View>(bytes, sink_).value_or(View::invalid)) {
    case View::invalid:
      break;
    case View::kernel:
      return decode_on_device<KernelRecord>(bytes, batch);
    case View::copy:
      return decode_on_device<CopyRecord>(bytes, batch);
    case View::peer_copy:
      return decode_on_device<PeerCopyRecord>(bytes, batch);
    case View::fill:
      return decode_on_device<FillRecord>(bytes, batch);
    case View::runtime_api:
    case View::driver_api:
      return dialect.calls == Calls::fixed_and_named ? decode_call<NamedCallRecord>(bytes, batch)
                                                     : decode_call<CallRecord>(bytes, batch);
    case View::synchronization:
      return decode_synchronization(bytes, batch);
    case View::communication:
      return dialect.long_records ? decode_as<CommunicationRecord<2>>(bytes, batch)
                                  : decode_as<CommunicationRecord<1>>(bytes, batch);
    case View::overhead:
      return decode_as<OverheadRecord>(bytes, batch);
    case View::external_correlation:
      if (const auto record = read<CorrelationRecord>(bytes, sink_)) {
        link(*record);
      }
      return;
  }
  sink_.report_loss("unknown kind of record");
}

template <typename Record>
void Decoder::decode_as(Bytes bytes, sdk::RecordBatch& batch) {
  if (const auto record = read<Record>(bytes, sink_)) {
    to_event(*record).emit(batch);
  }
}

template <typename Record>
void Decoder::decode_on_device(Bytes bytes, sdk::RecordBatch& batch) {
  if (pti_.dialect().long_records) {
    if (const auto longer = read<WithEngine<Record>>(bytes, sink_)) {
      to_event(longer->record, &longer->engine).emit(batch);
    }
  } else if (const auto record = read<Record>(bytes, sink_)) {
    to_event(*record, nullptr).emit(batch);
  }
  place_barriers(batch);
}

// ---- Barriers name their queue but not its device, so they wait until other work has ----

void Decoder::decode_synchronization(Bytes bytes, sdk::RecordBatch& batch) {
  const auto record = read<SynchronizationRecord>(bytes, sink_);
  if (!record) {
    return;
  }
  if (!record->is_barrier() || tracks_.knows_device_of(record->queue)) {
    to_event(*record).emit(batch);
  } else if (auto& held = barriers_[record->queue]; held.size() < most_held_barriers) {
    held.push_back(*record);
  } else {
    sink_.report_loss(homeless_barrier);
  }
}

void Decoder::place_barriers(sdk::RecordBatch& batch) {
  std::erase_if(barriers_, [&](const auto& entry) {
    if (!tracks_.knows_device_of(entry.first)) {
      return false;
    }
    for (const SynchronizationRecord& barrier : entry.second) {
      to_event(barrier).emit(batch);
    }
    return true;
  });
}

void Decoder::finish() const {
  for (const auto& [queue, held] : barriers_) {
    sink_.report_loss(homeless_barrier, held.size());
  }
}

// ---- Work on a device ----

template <typename Record>
Decoder::Event Decoder::device_event(const Record& record, tracebay_id schema, tracebay_id name,
                                     const Engine* engine) {
  saw_work_ = true;
  awaited_.finished(record.correlation);
  const Engine shown = engine != nullptr ? *engine : Engine{};
  return Event({.schema = schema,
                .name = name,
                .track = tracks_.track(record.device, record.queue, record.sycl_queue),
                .start = record.times.start,
                .end = record.times.end,
                .correlation = record.correlation})
      .add(record.sycl_queue, record.sycl_queue != no_sycl_queue)
      .add(record.context)
      .add(record.queue)
      .add_time(record.times.append, earliest_)
      .add_time(record.times.submit, earliest_)
      .add(shown.ordinal, engine != nullptr)
      .add(shown.index, engine != nullptr);
}

template <typename Record>
Decoder::Event Decoder::memory_event(const Record& record, tracebay_id schema, tracebay_id name,
                                     const Engine* engine) {
  return device_event(record, schema, name, engine)
      .add(intern(record.name))
      .add(record.id)
      .add(record.bytes)
      .add_fraction(sdk::bandwidth(record.bytes, record.times.start, record.times.end));
}

Decoder::Event Decoder::to_event(const KernelRecord& record, const Engine* engine) {
  const bool has_source = record.source_file != nullptr && *record.source_file != '\0';
  Event event = device_event(record, schemas_.kernel, intern(record.name), engine);
  metrics_.note(record, event.record());
  return event.add(record.id)
      .add(record.sycl_node)
      .add(record.sycl_invocation)
      .add_time(record.sycl_task_begin, earliest_)
      .add_time(record.sycl_enqueue_begin, earliest_)
      .add(has_source ? intern(record.source_file) : 0, has_source)
      .add(record.source_line, has_source);
}

Decoder::Event Decoder::to_event(const CopyRecord& record, const Engine* engine) {
  return memory_event(record, schemas_.copy, copy_name(record), engine);
}

Decoder::Event Decoder::to_event(const PeerCopyRecord& record, const Engine* engine) {
  return memory_event(record, schemas_.peer_copy, copy_name(record), engine)
      .add(tracks_.device(record.device))
      .add(tracks_.device(record.destination));
}

Decoder::Event Decoder::to_event(FillRecord record, const Engine* engine) {
  if (!pti_.dialect().fills_name_a_queue) {
    record.sycl_queue = no_sycl_queue;
  }
  const std::string name = "Memset (" + std::to_string(record.value) + " -> " +
                           name_in(memory_types, record.memory_type) + ')';
  return memory_event(record, schemas_.fill, sink_.intern(name), engine);
}

// ---- Work on a thread ----

Decoder::CallName Decoder::name_of(const NamedCallRecord& record) {
  saw_sycl_call_ = true;
  return call_name(text_or_empty(record.name));
}

Decoder::CallName Decoder::name_of(const CallRecord& record) {
  saw_sycl_call_ = saw_sycl_call_ || record.group == ApiGroup::sycl;
  CallName name = call_name(record.group, record.api);
  name.launches = name.launches && record.result == 0;
  return name;
}

template <typename Record>
void Decoder::decode_call(Bytes bytes, sdk::RecordBatch& batch) {
  const auto record = read<Record>(bytes, sink_);
  if (!record || record->end > calls_end_at_) {
    return;
  }
  const CallName name = name_of(*record);
  const bool is_driver = std::is_same_v<Record, CallRecord> && record->kind == View::driver_api;
  const Schemas::Calls& schemas = is_driver ? schemas_.driver : schemas_.runtime;
  if (name.launches) {
    awaited_.launched(record->correlation);
  }
  batch.add({.schema = name.launches ? schemas.launch : schemas.other,
             .name = name.id,
             .track = thread_of(*record),
             .start = record->start,
             .end = record->end,
             .correlation = record->correlation});
}

Decoder::Event Decoder::to_event(const SynchronizationRecord& record) {
  const bool on_device = record.is_barrier();
  return Event({.schema = on_device ? schemas_.barrier : schemas_.wait,
                .name = call_name(record.group, record.api).id,
                .track =
                    on_device ? tracks_.track({}, record.queue, no_sycl_queue) : thread_of(record),
                .start = record.start,
                .end = record.end,
                .correlation = record.correlation})
      .add(intern(name_in(synchronization_types, record.type)))
      .add(record.context)
      .add(record.queue)
      .add(record.event)
      .add(record.wait_events)
      .add(record.result);
}

Decoder::Event Decoder::to_event(const OverheadRecord& record) {
  const bool lasts = record.end > record.start;
  const std::uint64_t percent = lasts ? record.cost * 100 / (record.end - record.start) : 0;
  return Event({.schema = schemas_.overhead,
                .name = intern(name_in(overhead_causes, record.cause)),
                .track = thread_of(record),
                .start = record.start,
                .end = record.end})
      .add(record.cost)
      .add(record.count)
      .add(sink_.intern(std::to_string(percent) + '%'), lasts);
}

template <std::size_t SizeCount>
Decoder::Event Decoder::to_event(const CommunicationRecord<SizeCount>& record) {
  return Event({.schema = schemas_.communication,
                .name = sink_.intern("xccl::" + text_or_empty(record.name)),
                .track = thread_of(record),
                .start = record.start,
                .end = record.end})
      .add(record.communicator)
      .add(record.sizes.front(), SizeCount == 2)
      .add(record.sizes.back(), SizeCount == 2);
}

void Decoder::link(const CorrelationRecord& record) {
  const bool is_range = record.external_kind == ExternalKind::range_id;
  const std::uint32_t scope = is_range ? TRACEBAY_SCOPE_RANGE : TRACEBAY_SCOPE_OPERATOR;
  if ((is_range || record.external_kind == ExternalKind::operator_id) &&
      !stale_.contains({scope, record.external_id})) {
    sink_.link(record.correlation, scope, record.external_id);
  }
}

// ---- Names ----

tracebay_id Decoder::intern(const char* pointer) const {
  return sink_.intern(pointer != nullptr ? pointer : "");
}

// Of SYCL's calls only launches of kernels count, since it may do a copy on the host.
Decoder::CallName Decoder::call_name(const std::string& name) const {
  const auto launches = [&](std::string_view part, std::uint32_t kind) {
    return name.find(part) != std::string::npos && sink_.wants(kind);
  };
  return {sink_.intern(name), launches("KernelLaunch", TRACEBAY_KIND_KERNEL) ||
                                  launches("ListAppendLaunch", TRACEBAY_KIND_KERNEL) ||
                                  launches("ListAppendMemoryCopy", TRACEBAY_KIND_COPY) ||
                                  launches("ListAppendMemoryFill", TRACEBAY_KIND_FILL)};
}

Decoder::CallName Decoder::call_name(ApiGroup group, std::uint32_t api) {
  const auto group_number = static_cast<std::uint64_t>(group);
  CallName& found = call_names_[(group_number << 32U) | api];
  if (found.id == 0) {
    const char* name = nullptr;
    const bool known = pti_.call_name != nullptr &&
                       pti_.call_name(group, api, &name) == Pti::success && name != nullptr;
    found = call_name(
        known ? name : "API " + std::to_string(api) + " of group " + std::to_string(group_number));
  }
  return found;
}

template <typename Record>
tracebay_id Decoder::copy_name(const Record& record) {
  tracebay_id& id = copy_names_[record.copy_type];
  if (id == 0) {
    const std::string from = name_in(memory_types, record.source_type);
    const std::string to = name_in(memory_types, record.destination_type);
    id = sink_.intern(std::string("Memcpy ") + from[0] + '2' + to[0] + " (" + from + " -> " + to +
                      ')');
  }
  return id;
}

}  // namespace tracebay::xpu
