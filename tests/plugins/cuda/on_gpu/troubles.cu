// troubles MODE: a kernel that is slow, one that faults, a graph that changes, or a second CUPTI
// client.
#include <cuda_runtime.h>
#include <cupti.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void add(int* count, int amount) { *count += amount; }

// It ends by itself, so that the GPU is never left stuck.
__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

__global__ void stray(int* nowhere) { *nowhere = 1; }

namespace {

int* count;
cudaStream_t stream;

void add_up(int times, cudaStream_t on) {
  for (int index = 0; index < times; ++index) {
    add<<<1, 1, 0, on>>>(count, 1);
  }
}

cudaGraph_t capture_adding(int amount) {
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add<<<1, 1, 0, stream>>>(count, amount);
  add<<<1, 1, 0, stream>>>(count, amount);
  cudaStreamEndCapture(stream, &graph);
  return graph;
}

template <typename... Arguments>
int call_cupti(const char* name, Arguments... arguments) {
  void* cupti = dlopen("libcupti.so.13", RTLD_NOW);
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(cupti, name))(arguments...);
}

CUpti_SubscriberHandle subscriber;
int kernels_seen = 0;

void share_cupti() {
  struct {
    size_t size = 40;
    const char* name = "another tool";
    size_t no_name_of_the_first[2] = {};
    size_t allows_others = 1;
  } request;
  const int failure = call_cupti(
                          "cuptiSubscribe_v2", &subscriber, +[] {}, nullptr, &request) |
                      call_cupti(
                          "cuptiActivityRegisterCallbacks_v2", subscriber,
                          +[](void** buffer, size_t* size, size_t* most) {
                            *buffer = std::malloc(*size = 1 << 20);
                            *most = 0;
                          },
                          +[](void* buffer, size_t, size_t used) {
                            void* record = nullptr;
                            while (!call_cupti("cuptiActivityGetNextRecord_v2", subscriber, buffer,
                                               used, &record)) {
                              ++kernels_seen;
                            }
                          }) |
                      call_cupti("cuptiActivityEnable_v2", subscriber,
                                 CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, nullptr);
  if (failure != 0) {
    std::exit(9);
  }
}

}  // namespace

int main(int, char** arguments) {
  const std::string mode = arguments[1];
  if (mode == "client_first") {
    share_cupti();
  }
  cudaStream_t side;
  cudaMalloc(&count, sizeof *count);
  cudaMemset(count, 0, sizeof *count);
  cudaStreamCreate(&stream);
  cudaStreamCreate(&side);
  if (mode == "client_later") {
    share_cupti();
  }
  add_up(1000, stream);
  cudaDeviceSynchronize();

  if (mode == "spin") {
    spin<<<1, 1, 0, stream>>>(8'000'000'000);
    add_up(500, side);
  } else if (mode == "stray") {
    stray<<<1, 1, 0, stream>>>(nullptr);
  } else if (mode == "update") {
    cudaGraphExec_t graph;
    cudaGraphInstantiate(&graph, capture_adding(0));
    for (int amount = 1; amount <= 10; ++amount) {
      cudaGraphExecUpdateResultInfo outcome;
      if (cudaGraphExecUpdate(graph, capture_adding(amount), &outcome) != cudaSuccess) {
        return 8;
      }
      cudaGraphLaunch(graph, stream);
    }
  }
  int total = 0;
  if (cudaDeviceSynchronize() != cudaSuccess) {
    std::abort();
  }
  cudaMemcpy(&total, count, sizeof total, cudaMemcpyDeviceToHost);
  if (subscriber != nullptr) {
    call_cupti("cuptiActivityFlushAll", 0);
  }
  std::printf("%d %d\n", total, kernels_seen);
}
