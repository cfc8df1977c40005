// A stand-in for IBM's header, for tests. The numbers are invented.
#pragma once

#include "../../../common/stand_in_cbids.h"

// Some of the later names, so that the plugin must do without the others.
#define AIUPTI_STAND_IN_LATER_CBIDS(X) \
  X(SUBMIT_TO_HARDWARE, 38)            \
  X(PARSE_RESPONSE, 39)                \
  X(COLL_ALLREDUCE, 40)                \
  X(ISSUE_BARRIER, 41)                 \
  X(LAUNCH_P2P_RDMA_SEND, 42)          \
  X(P2P_RDMA_MULTICAST, 43)

#define AIUPTI_STAND_IN_CBID(name, index) AIUPTI_RUNTIME_TRACE_CBID_##name = (11 * (index)) % 47,
enum AIUpti_runtime_api_trace_cbid {
  AIUPTI_STAND_IN_CBIDS(AIUPTI_STAND_IN_CBID) AIUPTI_STAND_IN_LATER_CBIDS(AIUPTI_STAND_IN_CBID)
};
