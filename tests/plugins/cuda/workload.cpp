// Programs for the stand-in GPU. They make records in the newest layouts of CUPTI's headers.
#include <unistd.h>

#include <atomic>
#include <bit>
#include <climits>
#include <cstdlib>
#include <initializer_list>
#include <set>
#include <string>

#include "stand_in.hpp"

namespace {

#if CUPTI_API_VERSION >= 130100
using Kernel = CUpti_ActivityKernel11;
#elif CUPTI_API_VERSION >= 130000
using Kernel = CUpti_ActivityKernel10;
#else
using Kernel = CUpti_ActivityKernel9;
#endif

constexpr std::uint32_t no_stream = CUPTI_SYNCHRONIZATION_INVALID_VALUE;
std::atomic<std::uint32_t> last_correlation{0};

template <typename Record>
void add(const Record& record) {
  stand_in_add_record(&record, sizeof record);
}

// Gives the record a length of 2 us, and waits that long.
template <typename Record>
void run(Record record) {
  record.start = stand_in_now();
  record.end = record.start + 2000;
  while (record.start != 0 && stand_in_now() <= record.end) {
  }
  add(record);
}

// As in CUDA's runtime, a launch calls the driver in turn.
std::uint32_t call(CUpti_CallbackId id, CUpti_CallbackDomain api = CUPTI_CB_DOMAIN_RUNTIME_API,
                   int result = 0) {
  const std::uint32_t correlation = ++last_correlation;
  stand_in_report_call(api, id, CUPTI_API_ENTER, correlation, 0);
  if (id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000) {
    for (const CUpti_ApiCallbackSite site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
      stand_in_report_call(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, site,
                           correlation, 0);
    }
  }
  add(CUpti_ActivityAPI{.kind = api == CUPTI_CB_DOMAIN_RUNTIME_API ? CUPTI_ACTIVITY_KIND_RUNTIME
                                                                   : CUPTI_ACTIVITY_KIND_DRIVER,
                        .cbid = id,
                        .correlationId = correlation});
  stand_in_report_call(api, id, CUPTI_API_EXIT, correlation, result);
  return correlation;
}

Kernel kernel(const char* name, std::uint32_t correlation) {
  return {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
          .registersPerThread = 64,
          .contextId = 1,
          .streamId = 7,
          .gridX = 264,
          .gridY = 2,
          .gridZ = 3,
          .blockX = 128,
          .blockY = 2,
          .blockZ = 1,
          .staticSharedMemory = 1024,
          .dynamicSharedMemory = 512,
          .correlationId = correlation,
          .name = name};
}

std::uint32_t launch() { return call(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000); }

// `body` runs inside the runtime's call, and the driver's inside that.
template <typename Body>
void call_through_driver(CUpti_CallbackId runtime, CUpti_CallbackId driver, Body body,
                         const char* symbol = nullptr) {
  const std::uint32_t correlation = ++last_correlation;
  stand_in_report_call(CUPTI_CB_DOMAIN_RUNTIME_API, runtime, CUPTI_API_ENTER, correlation, 0,
                       symbol);
  stand_in_report_call(CUPTI_CB_DOMAIN_DRIVER_API, driver, CUPTI_API_ENTER, correlation, 0);
  body(correlation);
  stand_in_report_call(CUPTI_CB_DOMAIN_DRIVER_API, driver, CUPTI_API_EXIT, correlation, 0);
  stand_in_report_call(CUPTI_CB_DOMAIN_RUNTIME_API, runtime, CUPTI_API_EXIT, correlation, 0);
}

void start_kernel(std::uint32_t correlation, std::uint64_t microseconds, const char* name = "slow",
                  std::uint32_t stream = 7) {
  Kernel record = kernel(name, correlation);
  record.streamId = stream;
  stand_in_add_running(&record, sizeof record, stream, microseconds * 1000);
}

void kernels() {
  call(CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020);
  run(kernel("_Z4gemmIfEvPT_i", launch()));
  run(kernel("f", call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_CB_DOMAIN_DRIVER_API)));
  run(kernel("_Z23ncclDevKernel_AllReducev", launch()));
  const std::uint32_t replay = call(CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000);
  for (const std::uint64_t node : {1, 2}) {
    Kernel in_graph = kernel("node", replay);
    in_graph.dynamicSharedMemory = 200000;
    in_graph.graphId = 5;
    in_graph.graphNodeId = (std::uint64_t{5} << 32) + node;
    run(in_graph);
  }
}

constexpr std::uint32_t captured_graph = 8;
constexpr std::uint32_t executable_graph = 9;
std::uint64_t captured_nodes = 0;
bool is_graph_prepared = false;

std::uint64_t node_id(std::uint64_t graph, std::uint64_t node) { return graph << 32U | node; }

void report_graph(CUpti_CallbackId id, std::uint64_t graph, std::uint64_t node = 0) {
  stand_in_report_graph(
      id, {.graph = std::bit_cast<CUgraph>(graph),
           .node = std::bit_cast<CUgraphNode>(node_id(graph, node)),
           .originalNode = std::bit_cast<CUgraphNode>(node_id(captured_graph, node))});
}

void transfers() {
  call(CUPTI_RUNTIME_TRACE_CBID_cudaMalloc_v3020, CUPTI_CB_DOMAIN_RUNTIME_API, 2);
  run(CUpti_ActivityMemcpy6{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                            .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                            .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
                            .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                            .bytes = 4000,
                            .contextId = 1,
                            .streamId = 7,
                            .correlationId = call(CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020)});
  run(CUpti_ActivityMemcpyPtoP4{
      .kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
      .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
      .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
      .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
      .bytes = 1 << 20,
      .contextId = 1,
      .streamId = 7,
      .dstDeviceId = 1,
      .correlationId = call(CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyPeerAsync_v4000)});
  run(CUpti_ActivityMemset4{.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                            .bytes = 512,
                            .deviceId = 1,
                            .contextId = 2,
                            .streamId = 20,
                            .correlationId = call(CUPTI_RUNTIME_TRACE_CBID_cudaMemsetAsync_v3020),
                            .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE});
}

void wait(CUpti_CallbackId id, CUpti_ActivitySynchronizationType type, std::uint32_t stream,
          std::uint64_t sync_id = 0) {
  run(CUpti_ActivitySynchronization2{.kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                                     .type = type,
                                     .correlationId = call(id),
                                     .contextId = 2,
                                     .streamId = stream,
                                     .cudaEventId = 3,
                                     .cudaEventSyncId = sync_id});
}

// The second wait is for a record of the event that was not traced.
void waits() {
  add(CUpti_ActivityCudaEvent2{
      .kind = CUPTI_ACTIVITY_KIND_CUDA_EVENT,
      .correlationId = call(CUPTI_RUNTIME_TRACE_CBID_cudaEventRecord_v3020),
      .contextId = 1,
      .streamId = 7,
      .eventId = 3,
      .cudaEventSyncId = 11});
  wait(CUPTI_RUNTIME_TRACE_CBID_cudaStreamWaitEvent_v3020,
       CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT, 20, 11);
  wait(CUPTI_RUNTIME_TRACE_CBID_cudaEventSynchronize_v3020,
       CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE, no_stream, 12);
  wait(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020,
       CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE, no_stream);
}

}  // namespace

extern "C" {

// Each of these starts CUDA first.
void launch_kernels(int count) {
  if (cuInit(0) != CUDA_SUCCESS) {
    std::abort();
  }
  for (int index = 0; index < count; ++index) {
    run(kernel("tiny", launch()));
  }
}

// Returns while they run.
void start_kernels(int count, int microseconds) {
  launch_kernels(0);
  for (int index = 0; index < count; ++index) {
    call_through_driver(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
                        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                        [&](std::uint32_t id) { start_kernel(id, microseconds); });
  }
}

void start_named(const char* text, int count, int microseconds, int stream) {
  static auto& names = *new std::set<std::string>;
  const char* name = names.emplace(text).first->c_str();
  launch_kernels(0);
  for (int index = 0; index < count; ++index) {
    call_through_driver(
        CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
        [&](std::uint32_t id) { start_kernel(id, microseconds, name, stream); }, name);
  }
}

void start_graph(int nodes, int microseconds) {
  launch_kernels(0);
  call_through_driver(CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000,
                      CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, [&](std::uint32_t id) {
                        for (int node = 0; node < nodes; ++node) {
                          start_kernel(id, microseconds);
                        }
                      });
}

void begin_capture() {
  launch_kernels(0);
  captured_nodes = 0;
  report_graph(CUPTI_CBID_RESOURCE_GRAPH_CREATED, captured_graph);
}

void capture_kernel() {
  launch_kernels(0);
  call_through_driver(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
                      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, [](std::uint32_t) {
                        report_graph(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, captured_graph,
                                     ++captured_nodes);
                      });
}

// As PyTorch does, it destroys the captured graph afterwards.
void instantiate() {
  is_graph_prepared = stand_in_prepare_graph();
  report_graph(CUPTI_CBID_RESOURCE_GRAPH_CREATED, executable_graph);
  for (std::uint64_t node = 1; node <= captured_nodes; ++node) {
    report_graph(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, executable_graph, node);
    report_graph(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, executable_graph, node);
    report_graph(CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING, captured_graph, node);
  }
  report_graph(CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING, captured_graph);
}

void replay_graph_for(int microseconds) {
  const std::uint32_t replay = call(CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000);
  if (stand_in_traces_whole(is_graph_prepared)) {
    const CUpti_ActivityGraphTrace2 whole{.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE,
                                          .correlationId = replay,
                                          .deviceId = INT_MAX,
                                          .graphId = executable_graph,
                                          .streamId = 7,
                                          .endDeviceId = 1};
    return stand_in_add_running(&whole, sizeof whole, 7, microseconds * 1000ULL);
  }
  for (std::uint64_t node = 1; node <= captured_nodes; ++node) {
    Kernel in_graph = kernel("node", replay);
    in_graph.graphId = executable_graph;
    in_graph.graphNodeId = node_id(executable_graph, node);
    run(in_graph);
  }
}

void replay_graph() { replay_graph_for(2); }

// A negative size is a release.
void change_memory(int bytes, int address, int kind) {
  launch_kernels(0);
  add(CUpti_ActivityMemory4{
      .kind = CUPTI_ACTIVITY_KIND_MEMORY2,
      .memoryOperationType = bytes < 0 ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE
                                       : CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
      .memoryKind = static_cast<CUpti_ActivityMemoryKind>(kind),
      .address = static_cast<std::uint64_t>(address),
      .bytes = static_cast<std::uint64_t>(std::abs(bytes)),
      .timestamp = stand_in_now()});
}

void synchronize() {
  call_through_driver(CUPTI_RUNTIME_TRACE_CBID_cudaStreamSynchronize_v3020,
                      CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize,
                      [](std::uint32_t) { stand_in_await_device(); });
}

void synchronize_after_fault(int error) {
  stand_in_fault();
  call(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, CUPTI_CB_DOMAIN_RUNTIME_API, error);
}

void switch_profiling(bool on) {
  call_through_driver(
      on ? CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000
         : CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000,
      on ? CUPTI_DRIVER_TRACE_CBID_cuProfilerStart : CUPTI_DRIVER_TRACE_CBID_cuProfilerStop,
      [](std::uint32_t) {});
}

void fail_to_launch() {
  call(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, CUPTI_CB_DOMAIN_RUNTIME_API, 9);
}

void one_of_each() {
  launch_kernels(0);
  kernels();
  transfers();
  waits();
  run(CUpti_ActivityOverhead3{
      .kind = CUPTI_ACTIVITY_KIND_OVERHEAD,
      .overheadKind = CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING,
      .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD,
      .objectId = {.pt = {.threadId = static_cast<std::uint32_t>(gettid())}}});
}

// A record of a kind that the backend did not ask for, and a kernel that has not finished.
void odd_records() {
  launch_kernels(0);
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_STREAM);
  add(CUpti_ActivityStream{.kind = CUPTI_ACTIVITY_KIND_STREAM});
  add(kernel("unfinished", launch()));
}

// The real CUPTI gives no times to a graph whose launch was under way as it attached.
void report_last_launch_without_times() { add(kernel("straddling", last_correlation)); }

// Faster than launch_kernels, and with no launches.
void flood(int count) {
  launch_kernels(0);
  Kernel record = kernel("tiny", 0);
  record.start = record.end = stand_in_now();
  for (int index = 0; index < count; ++index) {
    add(record);
  }
}

void skip_correlations(std::uint32_t count) { last_correlation += count; }

// What another client of CUPTI does.
int subscribe() {
  CUpti_SubscriberHandle handle = nullptr;
  return cuptiSubscribe(
      &handle, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
}

void take_over() {
  cuptiActivityRegisterCallbacks(
      [](std::uint8_t** buffer, size_t* size, size_t*) {
        alignas(8) static std::uint8_t bytes[4096];
        *buffer = bytes;
        *size = sizeof bytes;
      },
      [](CUcontext, std::uint32_t, std::uint8_t*, size_t, size_t) {});
}
}
