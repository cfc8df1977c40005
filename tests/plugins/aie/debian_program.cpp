// Uses the system's real XRT on its no-op device:  debian_program cpp|c [DEVICE]
#include <xclbin.h>
#include <xrt/xrt_kernel.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

namespace {

template <typename Item>
std::string bytes_of(const Item& item) {
  return {reinterpret_cast<const char*>(&item), sizeof item};
}

// The least that XRT loads: one kernel with one scalar argument.
std::string make_xclbin() {
  ip_layout layout{.m_count = 1};
  layout.m_ip_data[0].m_type = IP_KERNEL;
  layout.m_ip_data[0].m_base_address = 0x10000;
  std::strcpy(reinterpret_cast<char*>(layout.m_ip_data[0].m_name), "DPU:DPU_1");
  mem_topology memory{.m_count = 1};
  memory.m_mem_data[0].m_used = 1;
  memory.m_mem_data[0].m_size = 1024;
  const std::vector<std::pair<axlf_section_kind, std::string>> sections{
      {IP_LAYOUT, bytes_of(layout)},
      {MEM_TOPOLOGY, bytes_of(memory)},
      {CONNECTIVITY, bytes_of(connectivity{})},
      {EMBEDDED_METADATA, R"(<project><platform><device><core><kernel name="DPU">
        <port name="S_AXI" mode="slave" range="0x1000" dataWidth="32"/>
        <arg name="n" addressQualifier="0" id="0" port="S_AXI" size="0x4" offset="0x10"
             hostOffset="0x0" hostSize="0x4" type="int"/>
        <instance name="DPU_1"><addrRemap base="0x10000" range="0x1000" port="S_AXI"/></instance>
        </kernel></core></device></platform></project>)"}};

  const std::size_t header_size = sizeof(axlf) - sizeof(axlf_section_header);
  const std::size_t first_content = header_size + (sections.size() * sizeof(axlf_section_header));
  std::string table;
  std::string contents;
  for (const auto& [kind, content] : sections) {
    table += bytes_of(axlf_section_header{.m_sectionKind = kind,
                                          .m_sectionOffset = first_content + contents.size(),
                                          .m_sectionSize = content.size()});
    contents += content + std::string(8 - (content.size() % 8), '\0');
  }
  axlf top{.m_magic = "xclbin2", .m_signature_length = -1};
  top.m_header.m_length = first_content + contents.size();
  top.m_header.m_numSections = static_cast<std::uint32_t>(sections.size());
  top.m_header.uuid[0] = 1;
  return bytes_of(top).substr(0, header_size) + table + contents;
}

// Three runs, and four pairs of start and wait.
void use_cpp_api(const axlf* xclbin, unsigned index) {
  xrt::device device(index);
  const xrt::uuid id = device.load_xclbin(xclbin);
  xrt::kernel kernel(device, id, "DPU");
  xrt::run reused(kernel);
  xrt::run other(kernel);
  for (xrt::run run : {reused, reused, other}) {
    run.start();
    std::printf("%d\n", run.wait());
  }
  std::printf("%d\n", kernel(7).wait());
  try {
    const xrt::kernel absent(device, id, "absent");
  } catch (const std::exception& error) {
    std::puts(error.what());
  }
}

void use_c_api(const axlf* xclbin, unsigned index) {
  xrtDeviceHandle device = xrtDeviceOpen(index);
  xrtDeviceLoadXclbin(device, xclbin);
  xrtKernelHandle kernel = xrtPLKernelOpen(device, xclbin->m_header.uuid, "DPU");
  xrtRunHandle run = xrtKernelRun(kernel, 7);
  std::printf("%d\n", xrtRunWait(run));
  xrtRunClose(run);

  run = xrtRunOpen(kernel);
  xrtRunStart(run);
  std::printf("%d\n", xrtRunWaitFor(run, 60'000));
  xrtRunStart(run);
  while (xrtRunState(run) != ERT_CMD_STATE_COMPLETED) {
  }
  xrtRunClose(run);
  std::printf("%d\n", xrtRunStart(run));
  xrtKernelClose(kernel);
  xrtDeviceClose(device);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string xclbin = make_xclbin();
  const bool wants_c = argc > 1 && std::strcmp(argv[1], "c") == 0;
  (wants_c ? use_c_api : use_cpp_api)(reinterpret_cast<const axlf*>(xclbin.data()),
                                      argc > 2 ? std::stoul(argv[2]) : 0);
}
