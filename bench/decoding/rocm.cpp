// decode_rocm BUFFERS: times the ROCm backend's decoder on so many buffers of kernels.
#include <vector>

#include "bench/decoding/counting_host.hpp"
#include "plugins/rocm/decoder.hpp"

int main(int /*argc*/, char** argv) {
  using namespace tracebay;
  using namespace rocm::api;
  rocm::Catalog catalog{.kernel_record = 1, .get_timestamp = [](std::uint64_t*) { return 0; }};
  // The last of eight GPUs, after two processors.
  constexpr std::uint64_t gpu = 9;
  for (std::uint64_t id = 0; id <= gpu; ++id) {
    catalog.agents.push_back({.id = id, .type = id < 2 ? 1 : Agent::gpu});
  }
  for (std::uint64_t id = 0; id < bench::symbols.size(); ++id) {
    rocm::inventory::load({.kernel = id, .name = bench::symbols[id], .vector_registers = 32});
  }
  rocm::Decoder decoder(bench::counting_sink(), catalog);

  std::vector<KernelRecord> kernels(bench::kernels_in_buffer);
  std::vector<Header> headers(kernels.size());
  std::vector<const Header*> buffer(kernels.size());
  for (std::uint64_t index = 0; index < kernels.size(); ++index) {
    const std::uint64_t turn = index % 4;
    kernels[index] = {
        {sizeof(KernelRecord), 1, 2, index + 1, rocm::Stamp{1, turn << 8U}.external()},
        1,
        index + 1,
        index + 2,
        {sizeof(Dispatch), gpu, turn, turn, index, 0, 0, {256, 1, 1}, {1024, 1, 1}}};
    buffer[index] = &(headers[index] = {Header::tracing, 1, &kernels[index]});
  }
  bench::report_decoding(argv[1], [&] { decoder.decode(buffer, 1); });
}
