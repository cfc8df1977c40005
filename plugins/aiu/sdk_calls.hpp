// The runtime calls that IBM's profiler names, each under the number that IBM's header gives it.
#pragma once

#include <aiupti_runtime_cbid.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "activity.hpp"

namespace tracebay::aiu::layout {

struct KnownCall {
  std::int64_t id;
  const char* name;
  const char* data_key = nullptr;
  CallRole role = CallRole::plain;
};

constexpr std::int64_t undeclared = INT64_MAX;

#define CBID(suffix)                                                             \
  []<typename Ids>(Ids) {                                                        \
    if constexpr (requires { Ids::AIUPTI_RUNTIME_TRACE_CBID_##suffix; }) {       \
      return static_cast<std::int64_t>(Ids::AIUPTI_RUNTIME_TRACE_CBID_##suffix); \
    }                                                                            \
    return undeclared;                                                           \
  }(AIUpti_runtime_api_trace_cbid{})

// IBM draws arrows from these only since its runtime submits work in batches.
constexpr CallRole other_launch =
    CBID(SUBMIT_TO_HARDWARE) != undeclared ? CallRole::launch : CallRole::submit;

inline constexpr auto listed_calls = std::to_array<KnownCall>({
    {CBID(LAUNCH_CB_CMPT), "aiuLaunchControlBlocks", "num_cbs", CallRole::kernel_launch},
    {CBID(LAUNCH_CB), "aiuLaunchControlBlocks", "num_cbs", other_launch},
    {CBID(LAUNCH_CB_DMI), "aiuLaunchDMIControlBlocks", "num_cbs", other_launch},
    {CBID(LAUNCH_CB_DMO), "aiuLaunchDMOControlBlocks", "num_cbs", other_launch},
    {CBID(DATA_TRANSFER_DTOH), "aiuDataTransferDtoH", "bytes"},
    {CBID(DATA_TRANSFER_HTOD), "aiuDataTransferHtoD", "bytes"},
    {CBID(FILE_TRANSFER_DTOF), "aiuFileTransferDtoF", "bytes"},
    {CBID(FILE_TRANSFER_MTOF), "aiuFileTransferMtoF", "bytes"},
    {CBID(FILE_TRANSFER_FTOD), "aiuFileTransferFtoD", "bytes"},
    {CBID(FILE_TRANSFER_FTOM), "aiuFileTransferFtoM", "bytes"},
    {CBID(INVALID), "aiuINVALID"},
    {CBID(LAUNCH_CMPT_STREAM), "aiuLaunchComputeStream"},
    {CBID(INIT_GRAPH), "aiuInitGraph"},
    {CBID(MALLOC), "aiuMalloc"},
    {CBID(RESIZE_TENSOR_ALLOCATION), "aiuResizeTensorAllocation"},
    {CBID(LAUNCH_SUPER_NODE), "aiuLaunchSuperNode"},
    {CBID(SUPER_NODE_EXECUTE), "aiuSuperNodeExecution"},
    {CBID(GRAPH_EXECUTE), "aiuGraphExecution"},
    {CBID(NODE_COMPUTE), "aiuNodeCompute"},
    {CBID(DATA_CONVERT), "aiuDataConvert"},
    {CBID(INIT_SCHEDULER), "aiuInitScheduler"},
    {CBID(CREATE_VIRTUAL_ADDRESSES), "aiuCreateVirtualAddresses"},
    {CBID(LAUNCH_SCHEDULE_COMPUTE), "aiuLaunchScheduleCompute"},
    {CBID(SCHEDULE_WAIT), "aiuScheduleWait"},
    {CBID(PREPARE_DMAS), "aiuPrepareDMAs"},
    {CBID(PREPARE_SYNC_RDMA), "aiuPrepareAndSyncRDMA"},
    {CBID(CLEAR_CACHE), "aiuClearCache"},
    {CBID(PRELOAD_CACHE), "aiuPreloadCache"},
    {CBID(LAUNCH_COMPUTE_STREAM), "aiuLaunchComputeStream"},
    {CBID(RDMA_BARRIER_1), "aiuRDMABarrier1"},
    {CBID(RDMA_POST_KEYS), "aiuPostRDMAKeys"},
    {CBID(RDMA_BARRIER_2), "aiuRDMABarrier2"},
    {CBID(RDMA_FETCH_KEYS), "aiuFetchRDMAKeys"},
    {CBID(RDMA_UPDATE_CBS), "aiuUpdateRDMACBs"},
    {CBID(RDMA_BARRIER_3), "aiuRDMABarrier3"},
    {CBID(RDMA_DEADLOCK_CHECK), "aiuCheckRDMADeadlock"},
    {CBID(CLOCK_CALIBRATION), "aiuClockCalibration"},
    {CBID(COMPILE_GRAPH), "aiuCompileGraph"},
    // Submission and responses.
    {CBID(SUBMIT_TO_HARDWARE), "aiuSubmitToHardware", "num_cbs", CallRole::submit},
    {CBID(SUBMIT_DMA), "aiuSubmitDMA"},
    {CBID(SUBMIT_COMPUTE), "aiuSubmitCompute"},
    {CBID(SUBMIT_FILL), "aiuSubmitFill"},
    {CBID(SUBMIT_NULL_OP), "aiuSubmitNullOp"},
    {CBID(ISSUE_BARRIER), "aiuIssueBarrier", "fence_size"},
    {CBID(WAIT_FOR_QUEUE_CAPACITY), "aiuWaitForQueueCapacity"},
    {CBID(VF_DLM_MESSAGE), "aiuVfDlmMessage", "msg_type"},
    {CBID(FLEX_ROUNDTRIP), "flexRoundTrip"},
    {CBID(AIU_ROUNDTRIP), "aiuRoundtrip"},
    {CBID(PARSE_RESPONSE), "aiuParseResponse"},
    {CBID(ISSUE_CALLBACK), "aiuIssueCallback"},
    {CBID(VERIFY_ASYC_MSGS), "aiuVerifyAsyncMsgs"},
    {CBID(FETCH_RESPONSE_BLOCKS), "aiuFetchResponseBlocks"},
    {CBID(RESPONSE_COMPLETION_THREAD), "aiuResponseCompletionThread"},
    {CBID(PARSE_RESPONSE_BLOCKS), "aiuParseResponseBlocks"},
    {CBID(ITERATION_DURATION), "aiuIterationDuration"},
    // Between cards.
    {CBID(INITIALIZE_P2P), "aiuInitializeP2P", "world_size"},
    {CBID(P2P_RDMA_MULTICAST), "aiuP2PRdmaMulticast", "bytes"},
    {CBID(P2P_RDMA_WAIT), "aiuP2PRdmaWait", "num_sids"},
    {CBID(SCHEDULE_P2P_RDMA_WAIT), "aiuScheduleP2PRdmaWait", "num_sids"},
    {CBID(LAUNCH_P2P_RDMA_WAIT), "aiuLaunchP2PRdmaWait", "num_sids"},
    {CBID(SCHEDULE_P2P_RDMA_SEND), "aiuScheduleP2PRdmaSend", "num_dest_ranks"},
    {CBID(LAUNCH_P2P_RDMA_SEND), "aiuLaunchP2PRdmaSend", "num_dest_ranks"},
    {CBID(SUBMIT_P2P_FIRMWARE_SIGNAL), "aiuSubmitP2PFirmwareSignal", "is_ack"},
    {CBID(SUBMIT_P2P_FIRMWARE_WAIT), "aiuSubmitP2PFirmwareWait", "expected_count"},
    // Collectives, and the rest of IBM's communication library.
    {CBID(COLL_ALLREDUCE), "aiuCommsCollAllreduce"},
    {CBID(COLL_ALLGATHER), "aiuCommsCollAllgather"},
    {CBID(COLL_GATHER), "aiuCommsCollGather"},
    {CBID(COLL_GATHERV), "aiuCommsCollGatherv"},
    {CBID(COLL_REDUCE), "aiuCommsCollReduce"},
    {CBID(COLL_BROADCAST), "aiuCommsCollBroadcast"},
    {CBID(COLL_BARRIER), "aiuCommsCollBarrier"},
    {CBID(COLL_ALLREDUCE_SETUP), "aiuCommsCollAllreduceSetup"},
    {CBID(COLL_ALLGATHER_SETUP), "aiuCommsCollAllgatherSetup"},
    {CBID(COLL_GATHER_SETUP), "aiuCommsCollGatherSetup"},
    {CBID(COLL_GATHERV_SETUP), "aiuCommsCollGathervSetup"},
    {CBID(COLL_REDUCE_SETUP), "aiuCommsCollReduceSetup"},
    {CBID(COLL_BROADCAST_SETUP), "aiuCommsCollBroadcastSetup"},
    {CBID(WORK_SCHED_START), "aiuCommsWorkSchedStart"},
    {CBID(WORK_SCHED_WAIT), "aiuCommsWorkSchedWait"},
    {CBID(WORK_SCHED_QUEUE_WAIT), "aiuCommsWorkSchedQueueWait"},
    {CBID(WORK_SCHED_PREPARE), "aiuCommsWorkSchedPrepare"},
    {CBID(WORK_SCHED_PRE_RECORD_RESET), "aiuCommsWorkSchedPreRecordReset"},
    {CBID(WORK_SCHED_PHASE_RECORDING), "aiuCommsWorkSchedPhaseRecord"},
    {CBID(WORK_SCHED_PHASE_WIREUP), "aiuCommsWorkSchedPhaseWireup"},
    {CBID(WORK_SCHED_PHASE_LAUNCH), "aiuCommsWorkSchedPhaseLaunch"},
    {CBID(WORK_SCHED_MSG_INFO_MGR), "aiuCommsWorkSchedMsgInfoMgr"},
    {CBID(WORK_SCHED_HDMA_RT_MGR), "aiuCommsWorkSchedHdmaRtMgr"},
    {CBID(WORK_SCHED_ARTIFACT_CLEANUP), "aiuCommsWorkSchedArtifactCleanup"},
    {CBID(OP_SYNCHRONIZE), "aiuCommsOpSync"},
    {CBID(OP_D2H_TRANSFER), "aiuCommsOpD2HXfer"},
    {CBID(OP_H2D_TRANSFER), "aiuCommsOpH2DXfer"},
    {CBID(OP_SEND_DATA), "aiuCommsOpSendData"},
    {CBID(OP_MULTICAST_SEND_DATA), "aiuCommsOpMcastSendData"},
    {CBID(OP_RECV_DATA), "aiuCommsOpRecvData"},
    {CBID(OP_BROADCAST_DATA), "aiuCommsOpBcastData"},
    {CBID(OP_GATHER_DATA), "aiuCommsOpGatherData"},
    {CBID(OP_ALLGATHER_DATA), "aiuCommsOpAllgatherData"},
    {CBID(OP_BINARY_COMPUTE), "aiuCommsOpBinaryComp"},
    {CBID(OP_COPY), "aiuCommsOpCopy"},
    {CBID(BUNDLE_GENERATE), "aiuCommsBundleGen"},
    {CBID(ARTIFACT_LOAD_TO_DEVICE), "aiuCommsArtifactLoad"},
    {CBID(ARTIFACT_LAUNCH_COMPUTE_OP), "aiuCommsArtifactLaunchOp"},
    {CBID(COST_ESTIMATE), "aiuCommsCostEst"},
    {CBID(BENCH_PAIRWISE), "aiuCommsBenchPairwise"},
    {CBID(BENCH_ALLREDUCE), "aiuCommsBenchAllreduce"},
    {CBID(OOB_BARRIER), "aiuCommsOobBarrier"},
    {CBID(GET_RUNTIME_OPERATIONS), "aiuCommsGetRuntimeOps"},
    {CBID(HDMA_RESET), "aiuCommsHdmaReset"},
    {CBID(HDMA_FIRMWARE_RESET), "aiuCommsHdmaFirmwareReset"},
    {CBID(HDMA_RESET_HMLT_CHECK), "aiuCommsHdmaResetHmltCheck"},
    {CBID(HDMA_RESET_CLEAR_BOOKKEEPING), "aiuCommsHdmaResetClearBookkeeping"},
    {CBID(RDMA_INIT_CONTEXT), "aiuCommsRdmaInitContext"},
    {CBID(RDMA_FINALIZE_CONTEXT), "aiuCommsRdmaFinalizeContext"},
});
#undef CBID

// Null if the header does not declare it, or IBM has published no name for it.
inline const KnownCall* find_call(std::int64_t id) {
  static constexpr auto by_id = [] {
    auto calls = listed_calls;
    std::ranges::sort(calls, {}, &KnownCall::id);
    return calls;
  }();
  const auto* found = std::ranges::lower_bound(by_id, id, {}, &KnownCall::id);
  return found != by_id.end() && found->id == id && id != undeclared ? found : nullptr;
}

}  // namespace tracebay::aiu::layout
