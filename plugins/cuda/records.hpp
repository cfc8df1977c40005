// The layouts in which CUPTI's records are read: CUDA 11.8 has every member that we use, and
// later releases only add to the end.
#pragma once

#include "cupti.hpp"

namespace tracebay::cuda {

using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
using PeerCopyRecord = CUpti_ActivityMemcpyPtoP4;
using FillRecord = CUpti_ActivityMemset4;
using GraphRecord = CUpti_ActivityGraphTrace2;  // From CUDA 12.3 on.
using MemoryRecord = CUpti_ActivityMemory3;
using DeviceRecord = CUpti_ActivityDevice4;
using ContextRecord = CUpti_ActivityContext;
using OverheadRecord = CUpti_ActivityOverhead;

// The member cudaEventSyncId of these two exists from CUDA 12.8 on.
using SyncRecord = CUpti_ActivitySynchronization2;
using EventRecord = CUpti_ActivityCudaEvent2;

}  // namespace tracebay::cuda
