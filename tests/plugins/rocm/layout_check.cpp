// Compiles only if the plugin's declarations agree with the SDK's headers on the include path.
#include <rocprofiler-sdk/agent.h>
#include <rocprofiler-sdk/buffer_tracing.h>
#include <rocprofiler-sdk/callback_tracing.h>
#include <rocprofiler-sdk/registration.h>

#include <algorithm>
#include <cstddef>

#include "plugins/rocm/api.hpp"
#include "plugins/rocm/collectives.hpp"
#include "plugins/rocm/hip_calls.hpp"

using namespace tracebay::rocm;
using namespace tracebay::rocm::api;

// Each check below has the two types Ours and Theirs in scope.
#define SAME(ours, theirs)                                          \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours{}.ours) == sizeof(((Theirs*)nullptr)->theirs))
#define CHECK(ours, theirs)                        \
  namespace check_##ours {                         \
    using Ours = ours;                             \
    using Theirs = theirs;                         \
    static_assert(sizeof(Ours) <= sizeof(Theirs)); \
  }                                                \
  namespace check_##ours

static_assert(Agent::gpu == ROCPROFILER_AGENT_TYPE_GPU);
static_assert(Header::tracing == ROCPROFILER_BUFFER_CATEGORY_TRACING);
static_assert(static_cast<int>(Phase::enter) == ROCPROFILER_CALLBACK_PHASE_LOAD);
static_assert(static_cast<int>(Phase::exit) == ROCPROFILER_CALLBACK_PHASE_UNLOAD);
static_assert(sizeof(Callback) == sizeof(rocprofiler_callback_tracing_record_t));

CHECK(ClientId, rocprofiler_client_id_t) { SAME(name, name); }
CHECK(ClientFunctions, rocprofiler_tool_configure_result_t) {
  SAME(initialize, initialize);
  SAME(finalize, finalize);
  SAME(data, tool_data);
}
CHECK(Agent, rocprofiler_agent_v0_t) {
  SAME(id, id);
  SAME(type, type);
  SAME(wave_size, wave_front_size);
  SAME(compute_units, cu_count);
  SAME(architecture, name);
  SAME(product, product_name);
  SAME(index, logical_node_type_id);
  SAME(visibility, runtime_visibility);
  SAME(uuid, uuid);
}
CHECK(Callback, rocprofiler_callback_tracing_record_t) {
  SAME(correlation, correlation_id.internal);
  SAME(external, correlation_id.external);
  SAME(operation, operation);
  SAME(phase, phase);
  SAME(payload, payload);
}
CHECK(Call, rocprofiler_callback_tracing_hip_api_data_t) {
  static_assert(offsetof(Ours, arguments) == offsetof(Theirs, args));
}
CHECK(Marker, rocprofiler_callback_tracing_marker_api_data_t) {
  SAME(text, args.roctxRangePushA.message);
  SAME(text, args.roctxNameHipStream.name);
  SAME(range, args.roctxRangeStop.id);
  SAME(named, args.roctxNameHipStream.stream);
  SAME(started_range, retval.roctx_range_id_t_retval);
}
CHECK(KernelSymbol, rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t) {
  SAME(kernel, kernel_id);
  SAME(name, kernel_name);
  SAME(vector_registers, arch_vgpr_count);
  SAME(accumulation_registers, accum_vgpr_count);
}
CHECK(Header, rocprofiler_record_header_t) {
  SAME(category, category);
  SAME(kind, kind);
  SAME(payload, payload);
}
CHECK(KernelRecord, rocprofiler_buffer_tracing_kernel_dispatch_record_t) {
  SAME(correlation, correlation_id.internal);
  SAME(external, correlation_id.external);
  SAME(start, start_timestamp);
  SAME(end, end_timestamp);
  SAME(dispatch.agent, dispatch_info.agent_id);
  SAME(dispatch.queue, dispatch_info.queue_id);
  SAME(dispatch.kernel, dispatch_info.kernel_id);
  SAME(dispatch.number, dispatch_info.dispatch_id);
  SAME(dispatch.group_bytes, dispatch_info.group_segment_size);
  SAME(dispatch.block, dispatch_info.workgroup_size);
  SAME(dispatch.items, dispatch_info.grid_size);
}

constexpr int none = CallLayout::none;

constexpr bool has_layout(std::string_view name, int stream, std::array<int, 4> at) {
  const CallLayout& layout = *std::ranges::find(call_layouts, name, &CallLayout::name);
  return layout.stream == stream && layout.at == at;
}

// `Theirs` has the members that AT names.
#define AT(member) static_cast<int>(offsetof(Theirs, member))
#define LAYOUT_IN(Type, call, stream, ...)                          \
  namespace check_##call {                                          \
    using Theirs = Type;                                            \
    static_assert(has_layout(#call, stream, {__VA_ARGS__}), #call); \
  }
#define LAYOUT(call, ...) LAYOUT_IN(decltype(rocprofiler_hip_api_args_t::call), call, __VA_ARGS__)
#define STREAM_ONLY(call) LAYOUT(call, AT(stream), none, none, none, none)
#define LAUNCH(call, grid, block) \
  LAYOUT(call, AT(stream), AT(grid), AT(block), AT(sharedMemBytes), 0)
#define COPY(call, stream, kind) LAYOUT(call, stream, AT(dst), AT(src), AT(sizeBytes), kind)

LAUNCH(hipLaunchKernel, numBlocks, dimBlocks)
LAUNCH(hipExtLaunchKernel, numBlocks, dimBlocks)
LAUNCH(hipLaunchCooperativeKernel, gridDim, blockDimX)
LAUNCH(hipModuleLaunchKernel, gridDimX, blockDimX)
LAUNCH(hipModuleLaunchCooperativeKernel, gridDimX, blockDimX)
LAUNCH(hipExtModuleLaunchKernel, globalWorkSizeX, localWorkSizeX)
LAUNCH(hipHccModuleLaunchKernel, globalWorkSizeX, localWorkSizeX)
LAYOUT_IN(hipLaunchConfig_t, hipLaunchKernelExC, AT(stream), AT(gridDim), AT(blockDim),
          AT(dynamicSmemBytes), 0)
LAYOUT_IN(HIP_LAUNCH_CONFIG, hipDrvLaunchKernelEx, AT(hStream), AT(gridDimX), AT(blockDimX),
          AT(sharedMemBytes), 0)
STREAM_ONLY(hipGraphLaunch)
COPY(hipMemcpy, none, AT(kind))
COPY(hipMemcpyAsync, AT(stream), AT(kind))
COPY(hipMemcpyWithStream, AT(stream), AT(kind))
COPY(hipMemcpyHtoD, none, none)
COPY(hipMemcpyDtoH, none, none)
COPY(hipMemcpyDtoD, none, none)
COPY(hipMemcpyHtoDAsync, AT(stream), none)
COPY(hipMemcpyDtoHAsync, AT(stream), none)
COPY(hipMemcpyDtoDAsync, AT(stream), none)
COPY(hipMemcpyPeer, none, none)
COPY(hipMemcpyPeerAsync, AT(stream), none)
STREAM_ONLY(hipMemcpy2DAsync)
STREAM_ONLY(hipMemcpy3DAsync)
STREAM_ONLY(hipMemcpyToSymbolAsync)
STREAM_ONLY(hipMemcpyFromSymbolAsync)
LAYOUT(hipMemset, none, AT(dst), AT(sizeBytes), 0, 0)
LAYOUT(hipMemsetAsync, AT(stream), AT(dst), AT(sizeBytes), 0, 0)
LAYOUT(hipMemsetD8Async, AT(stream), AT(dest), AT(count), 0, 0)
STREAM_ONLY(hipMemsetD16Async)
STREAM_ONLY(hipMemsetD32Async)
STREAM_ONLY(hipMemset2DAsync)
LAYOUT(hipMalloc, none, AT(ptr), AT(size), 0, 0)
LAYOUT(hipMallocAsync, AT(stream), AT(dev_ptr), AT(size), 0, 0)
LAYOUT(hipMallocManaged, none, AT(dev_ptr), AT(size), 0, 0)
LAYOUT(hipHostMalloc, none, AT(ptr), AT(size), 0, 0)
LAYOUT(hipFree, none, AT(ptr), 0, 0, 0)
LAYOUT(hipFreeAsync, AT(stream), AT(dev_ptr), 0, 0, 0)
LAYOUT(hipHostFree, none, AT(ptr), 0, 0, 0)

// The headers in Triton are cut down, and lack the rest.
#if __has_include(<rocprofiler-sdk/rccl/api_args.h>)
CHECK(CopyRecord, rocprofiler_buffer_tracing_memory_copy_record_t) {
  SAME(correlation, correlation_id.internal);
  SAME(external, correlation_id.external);
  SAME(start, start_timestamp);
  SAME(end, end_timestamp);
  SAME(to_agent, dst_agent_id);
  SAME(from_agent, src_agent_id);
  SAME(bytes, bytes);
}
CHECK(Enqueue, rocprofiler_callback_tracing_kernel_dispatch_data_t) {
  static_assert(offsetof(Ours, dispatch) == offsetof(Theirs, dispatch_info));
}
CHECK(Allocation, rocprofiler_callback_tracing_memory_allocation_data_t) {
  SAME(end, end_timestamp);
  SAME(agent, agent_id);
  SAME(address, address);
  SAME(bytes, allocation_size);
}

#define COLLECTIVE(call, count_at)                                                         \
  namespace check_##call {                                                                 \
    using Theirs = decltype(rocprofiler_rccl_api_args_t::call);                            \
    constexpr Collective ours = *std::ranges::find(collectives, #call, &Collective::name); \
    static_assert(ours.count == (count_at) && ours.type == AT(datatype) &&                 \
                  ours.communicator == AT(comm));                                          \
  }

COLLECTIVE(ncclAllGather, AT(sendcount))
COLLECTIVE(ncclAllReduce, AT(count))
COLLECTIVE(ncclAllToAll, AT(count))
COLLECTIVE(ncclAllToAllv, none)
COLLECTIVE(ncclBroadcast, AT(count))
COLLECTIVE(ncclGather, AT(sendcount))
COLLECTIVE(ncclReduce, AT(count))
COLLECTIVE(ncclReduceScatter, AT(recvcount))
COLLECTIVE(ncclScatter, AT(recvcount))
COLLECTIVE(ncclSend, AT(count))
COLLECTIVE(ncclRecv, AT(count))
#endif
