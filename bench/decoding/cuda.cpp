// decode_cuda BUFFERS: times the CUDA backend's decoder on so many buffers of kernels.
#include <vector>

#include "bench/decoding/counting_host.hpp"
#include "plugins/cuda/decoder.hpp"

int main(int /*argc*/, char** argv) {
  using namespace tracebay;
  const cuda::Cupti cupti{.version = CUPTI_API_VERSION};
  cuda::Correlations correlations;
  cuda::GraphOrigins origins(cupti);
  cuda::Decoder decoder(bench::counting_sink(), 1, cupti.version, correlations, origins);

  const cuda::DeviceRecord h100{.kind = CUPTI_ACTIVITY_KIND_DEVICE,
                                .numThreadsPerWarp = 32,
                                .numMultiprocessors = 132,
                                .maxWarpsPerMultiprocessor = 64,
                                .maxSharedMemoryPerMultiprocessor = 233472,
                                .maxRegistersPerMultiprocessor = 65536,
                                .maxRegistersPerBlock = 65536,
                                .maxSharedMemoryPerBlock = 49152,
                                .maxThreadsPerBlock = 1024,
                                .computeCapabilityMajor = 9,
                                .isCudaVisible = 1};
  decoder.decode(reinterpret_cast<const CUpti_Activity&>(h100));

  std::vector<cuda::KernelRecord> kernels(bench::kernels_in_buffer);
  for (std::uint32_t index = 0; index < kernels.size(); ++index) {
    kernels[index] = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                      .registersPerThread = 32,
                      .start = index + 1,
                      .end = index + 2,
                      .streamId = index % 4,
                      .gridX = 4,
                      .gridY = 1,
                      .gridZ = 1,
                      .blockX = 256,
                      .blockY = 1,
                      .blockZ = 1,
                      .correlationId = index + 1,
                      .name = bench::symbols[index % 4]};
  }
  bench::report_decoding(argv[1], [&] {
    for (const cuda::KernelRecord& kernel : kernels) {
      decoder.decode(reinterpret_cast<const CUpti_Activity&>(kernel));
    }
    decoder.flush();
  });
}
