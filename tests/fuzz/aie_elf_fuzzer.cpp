// Reads a control-code ELF, and writes a script for kernels in it.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "dtrace/elf_reader.hpp"
#include "dtrace/script.hpp"

namespace {

using namespace tracebay::aie;

void write_and_check(const Locations& locations) {
  static const TileSetup tiles =
      set_up_tiles({.interface = {{.set = find_interface_set("ddr_bandwidth", 0)}}}, {6},
                   [](const std::string&) {});
  if (locations.groups.empty() == locations.problem.empty()) {
    std::abort();
  }
  const Script script = write_script(tiles, locations.groups, "marker");
  if (read_layout(script.text) != script.layout) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const ControlCode code = read_elf(std::string_view(reinterpret_cast<const char*>(data), size));
  if (const auto locations = code.find("DPU:second")) {
    write_and_check(*locations);
  }
  if (!code.instances.empty()) {
    write_and_check(*code.instances.back().locations);
  }
  return 0;
}
