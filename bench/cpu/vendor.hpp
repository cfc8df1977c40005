// The records that both tracers are fed: kernels as a GPU vendor's buffers hold them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <tracebay/sdk/clock.hpp>
#include <vector>

namespace tracebay::bench {

inline constexpr std::uint32_t stream_count = 4;

inline constexpr std::array<const char*, 4> kernel_names = {
    "void vectorized_elementwise_kernel<4, AddFunctor<float>, Array<char*, 3>>(int, Array)",
    "sm90_xmma_gemm_f32f32_tf32f32_f32_nn_n_tilesize128x128x32_warpgroupsize1x1x1",
    "void reduce_kernel<512, 1, ReduceOp<float, SumOps<float>, unsigned int, 4>>(ReduceOp)",
    "fused_layer_norm_backward",
};

struct VendorKernel {
  std::uint64_t start;  // Unix ns.
  std::uint64_t end;
  const char* name;  // Equal names have the same address, as with CUPTI.
  std::uint32_t correlation;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;  // From 1.
  std::uint32_t registers;
  std::uint32_t shared_memory;
  std::array<std::int64_t, 3> grid;
  std::array<std::int64_t, 3> block;
};

inline VendorKernel vendor_kernel(std::uint32_t index) {
  const std::uint32_t variant = (index / 3) % kernel_names.size();
  return {.name = kernel_names[variant],
          .context = 1,
          .stream = 1 + (index % stream_count),
          .registers = 32 + (8 * variant),
          .shared_memory = 16384 * variant,
          .grid = {1 + (index % 1024), 1 + variant, 1},
          .block = {128 << variant, 1, 1}};
}

inline void stamp(VendorKernel& kernel, std::uint64_t number, std::uint64_t start) {
  kernel.start = start;
  kernel.end = start + 10 + (number % 8);
  kernel.correlation = static_cast<std::uint32_t>(number + 1);
}

// Shows `count` kernels to `take`. One buffer is reused, so the vendor adds no memory to a run.
template <typename Take>
void deliver_kernels(std::uint64_t count, Take take) {
  // Close enough that the last kernel has ended when the tracer has taken it.
  constexpr std::uint64_t spacing_ns = 5;
  std::vector<VendorKernel> buffer(8192);
  for (std::uint32_t index = 0; index < buffer.size(); ++index) {
    buffer[index] = vendor_kernel(index);
  }
  const std::uint64_t origin = sdk::now_ns(CLOCK_REALTIME);
  for (std::uint64_t number = 0; number < count; ++number) {
    VendorKernel& kernel = buffer[number % buffer.size()];
    stamp(kernel, number, origin + (number * spacing_ns));
    take(kernel);
  }
  while (sdk::now_ns(CLOCK_REALTIME) < origin + (count * spacing_ns) + 20) {
  }
}

}  // namespace tracebay::bench
