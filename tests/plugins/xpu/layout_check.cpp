// Compiles only if the plugin's declarations agree with the PTI headers on the include path.
#include <pti/pti_version.h>
#include <pti/pti_view.h>

#include <cstddef>

#include "plugins/xpu/dialect.hpp"

using namespace tracebay::xpu;

#define RELEASE (PTI_VERSION_MAJOR * 10000 + PTI_VERSION_MINOR * 100)
#define SAME_NUMBER(ours, theirs) static_assert(static_cast<int>(ours) == (theirs))
// Each check below has the two types Ours and Theirs in scope.
#define SAME(ours, theirs)                                          \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours{}.ours) == sizeof(Theirs{}.theirs))

constexpr Dialect dialect = *find_dialect(PTI_VERSION_MAJOR, PTI_VERSION_MINOR);

SAME_NUMBER(View::kernel, PTI_VIEW_DEVICE_GPU_KERNEL);
SAME_NUMBER(View::copy, PTI_VIEW_DEVICE_GPU_MEM_COPY);
SAME_NUMBER(View::peer_copy, PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P);
SAME_NUMBER(View::fill, PTI_VIEW_DEVICE_GPU_MEM_FILL);
SAME_NUMBER(View::overhead, PTI_VIEW_COLLECTION_OVERHEAD);
SAME_NUMBER(View::external_correlation, PTI_VIEW_EXTERNAL_CORRELATION);
SAME_NUMBER(ExternalKind::operator_id, PTI_VIEW_EXTERNAL_KIND_CUSTOM_0);
SAME_NUMBER(ExternalKind::range_id, PTI_VIEW_EXTERNAL_KIND_CUSTOM_1);
static_assert(no_sycl_queue == PTI_INVALID_QUEUE_ID);

template <typename Ours, typename Theirs>
struct Record {
  static_assert(sizeof(Ours) == sizeof(Theirs));
  SAME(kind, _view_kind);
};

template <typename Ours, typename Theirs>
struct Work : Record<Ours, Theirs> {
  SAME(queue, _queue_handle);
  SAME(context, _context_handle);
  SAME(name, _name);
  SAME(correlation, _correlation_id);
  SAME(times.append, _append_timestamp);
  SAME(times.start, _start_timestamp);
  SAME(times.end, _end_timestamp);
  SAME(times.submit, _submit_timestamp);
  SAME(sycl_queue, _sycl_queue_id);
};

template <typename Ours, typename Theirs>
struct MemoryWork : Work<Ours, Theirs> {
  SAME(id, _mem_op_id);
  SAME(bytes, _bytes);
};

template <typename Ours, typename Theirs>
struct AnyCopy : MemoryWork<Ours, Theirs> {
  SAME(copy_type, _memcpy_type);
  SAME(source_type, _mem_src);
  SAME(destination_type, _mem_dst);
};

template <typename Ours, typename Theirs>
struct Slice : Record<Ours, Theirs> {
  SAME(start, _start_timestamp);
  SAME(end, _end_timestamp);
  SAME(thread, _thread_id);
};

#define CHECK(Name, Base, OurType, TheirType)    \
  namespace Name {                               \
  using Ours = OurType;                          \
  using Theirs = TheirType;                      \
  static_assert(sizeof(Base<Ours, Theirs>) > 0); \
  }                                              \
  namespace Name

CHECK(kernel, Work, KernelRecord, pti_view_record_kernel) {
  SAME(device, _device_uuid);
  SAME(id, _kernel_id);
  SAME(source_file, _source_file_name);
  SAME(source_line, _source_line_number);
  SAME(sycl_task_begin, _sycl_task_begin_timestamp);
  SAME(sycl_enqueue_begin, _sycl_enqk_begin_timestamp);
  SAME(sycl_node, _sycl_node_id);
  SAME(sycl_invocation, _sycl_invocation_id);
}

CHECK(copy, AnyCopy, CopyRecord, pti_view_record_memory_copy) { SAME(device, _device_uuid); }

CHECK(peer_copy, AnyCopy, PeerCopyRecord, pti_view_record_memory_copy_p2p) {
  SAME(device, _src_uuid);
  SAME(destination, _dst_uuid);
}

CHECK(fill, MemoryWork, FillRecord, pti_view_record_memory_fill) {
  SAME(device, _device_uuid);
  SAME(memory_type, _mem_type);
  SAME(value, _value_for_set);
}

CHECK(correlation, Record, CorrelationRecord, pti_view_record_external_correlation) {
  SAME(correlation, _correlation_id);
  SAME(external_id, _external_id);
  SAME(external_kind, _external_kind);
}

CHECK(overhead, Record, OverheadRecord, pti_view_record_overhead) {
  SAME(start, _overhead_start_timestamp_ns);
  SAME(end, _overhead_end_timestamp_ns);
  static_assert(offsetof(Ours, thread) == offsetof(Theirs, _overhead_thread_id));
  SAME(count, _overhead_count);
  SAME(cost, _overhead_duration_ns);
  SAME(cause, _overhead_kind);
}

#if RELEASE < 1100
static_assert(dialect.calls == Calls::fixed_and_named);
SAME_NUMBER(View::runtime_api, PTI_VIEW_SYCL_RUNTIME_CALLS);
CHECK(call, Slice, NamedCallRecord, pti_view_record_sycl_runtime) {
  SAME(name, _name);
  SAME(correlation, _correlation_id);
}
#else
static_assert(dialect.calls != Calls::fixed_and_named);
SAME_NUMBER(View::runtime_api, PTI_VIEW_RUNTIME_API);
SAME_NUMBER(View::driver_api, PTI_VIEW_DRIVER_API);
SAME_NUMBER(ApiGroup::level_zero, PTI_API_GROUP_LEVELZERO);
SAME_NUMBER(ApiGroup::sycl, PTI_API_GROUP_SYCL);
CHECK(call, Slice, CallRecord, pti_view_record_api) {
  SAME(group, _api_group);
  SAME(api, _api_id);
  SAME(correlation, _correlation_id);
}
#endif

#if RELEASE >= 1200
SAME_NUMBER(View::synchronization, PTI_VIEW_DEVICE_SYNCHRONIZATION);
SAME_NUMBER(ApiGroup::all, PTI_API_GROUP_ALL);
SAME_NUMBER(ApiClass::gpu_operations, PTI_API_CLASS_GPU_OPERATION_CORE);
SAME_NUMBER(ApiClass::host_synchronization, PTI_API_CLASS_HOST_OPERATION_SYNCHRONIZATION);
CHECK(synchronization, Slice, SynchronizationRecord, pti_view_record_synchronization) {
  SAME(type, _synch_type);
  SAME(context, _context_handle);
  SAME(queue, _queue_handle);
  SAME(event, _event_handle);
  SAME(correlation, _correlation_id);
  SAME(wait_events, _number_wait_events);
  SAME(result, _return_code);
  SAME(api, _api_id);
  SAME(group, _api_group);
}
#endif

#if RELEASE >= 1500
#include <pti/pti_metrics_scope.h>

#include "plugins/xpu/metric_records.hpp"

template <typename Ours, typename Theirs>
struct Sized {
  static_assert(sizeof(Ours) == sizeof(Theirs));
};

SAME_NUMBER(ValueType::float32, PTI_METRIC_VALUE_TYPE_FLOAT32);
SAME_NUMBER(ValueType::flag, PTI_METRIC_VALUE_TYPE_BOOL8);
SAME_NUMBER(MetricGroup::event_based, PTI_METRIC_GROUP_TYPE_EVENT_BASED);
CHECK(metric_device, Sized, MetricDevice, pti_device_properties_t) { SAME(uuid, _uuid); }
CHECK(metric, Sized, Metric, pti_metric_properties_t) {
  SAME(name, _name);
  SAME(type, _value_type);
  SAME(unit, _units);
}
CHECK(metric_group, Sized, MetricGroup, pti_metrics_group_properties_t) {
  SAME(sampling, _type);
  SAME(metric_count, _metric_count);
  SAME(name, _name);
}
CHECK(scope_record, Sized, ScopeRecord, pti_metrics_scope_record_t) {
  SAME(kernel_id, _kernel_id);
  SAME(values, _metrics_values);
}
#endif

#if RELEASE >= 1700
SAME_NUMBER(View::communication, PTI_VIEW_COMMUNICATION);
using Communication = CommunicationRecord<dialect.long_records ? 2 : 1>;
CHECK(communication, Slice, Communication, pti_view_record_comms) {
  SAME(communicator, _communicator_id);
  SAME(name, _name);
}
#endif

#if RELEASE >= 10000
template <typename Shorter, typename Theirs, typename Ours = WithEngine<Shorter>>
struct Longer {
  static_assert(dialect.long_records && sizeof(Ours) == sizeof(Theirs));
  SAME(engine.ordinal, _engine_ordinal);
  SAME(engine.index, _engine_index);
};
template struct Longer<KernelRecord, pti_view_record_kernel_v2>;
template struct Longer<CopyRecord, pti_view_record_memory_copy_v2>;
template struct Longer<PeerCopyRecord, pti_view_record_memory_copy_p2p_v2>;
template struct Longer<FillRecord, pti_view_record_memory_fill_v2>;
#endif
