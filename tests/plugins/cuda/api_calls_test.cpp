#include "plugins/cuda/api_calls.hpp"

#include "tests/support/catch.hpp"

namespace tracebay::cuda {

using Role = ApiCall::Role;

TEST_CASE("calls that are newer than the headers are known by name") {
  CHECK(classify("cudaExecutionCtxSynchronize").role == Role::waits);
  CHECK(classify("cudaExecutionCtxWaitEvent").role == Role::orders);
  CHECK(classify("cuMemDiscardAndPrefetchBatchAsync_ptsz").role == Role::orders);
  for (const char* name :
       {"cudaExecutionCtxRecordEvent", "cuCtxRecordEvent", "cuGreenCtxRecordEvent"}) {
    CHECK(classify(name).role == Role::manages);
  }
}

TEST_CASE("every way to capture a graph is watched, and no question about captures") {
  for (const char* name : {"cuStreamBeginCapture_v2_ptsz", "cuStreamBeginRecaptureToGraph",
                           "cuStreamBeginCaptureToCig", "cuStreamCreateForCaptureToCig",
                           "cuStreamEndCapture", "cuGraphInstantiateWithFlags"}) {
    CHECK(classify(name).concerns_graphs);
    CHECK(classify(name).role == Role::watched);
  }
  for (const char* name : {"cudaStreamIsCapturing", "cuStreamGetCaptureInfo_v3",
                           "cuThreadExchangeStreamCaptureMode", "cuGraphicsMapResources"}) {
    CHECK_FALSE(classify(name).concerns_graphs);
    CHECK(classify(name).role == Role::other);
  }
}

TEST_CASE("a host function is no kernel") {
  CHECK(classify("cudaLaunchHostFunc").role == Role::orders);
  CHECK(classify("__cudaLaunchKernel").role == Role::launches_kernel);
}

}  // namespace tracebay::cuda
