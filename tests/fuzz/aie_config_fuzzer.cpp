// Reads Debug.profiling_runtime_config. After a NUL, the input may hold the design's metadata,
// which also serves as its plip_info.json. No text may reach outside the partition.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "dtrace/config.hpp"
#include "dtrace/json.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tracebay::aie;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string_view config = input.substr(0, input.find('\0'));
  const std::string_view design = input.substr(std::min(config.size() + 1, size));

  Partition partition{4, read_design(design).geometry.value_or(Geometry{})};
  try {
    partition.plio_ports = read_plio_ports(design);
  } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch)
    // The one way in which input may be refused.
  }
  const Warn ignore = [](const std::string&) {};
  const auto setting = [&](std::string_view key) {
    return std::string(key.starts_with("Debug.") ? config : "");
  };
  for (const Metrics& metrics : read_config({}, setting, ignore).entries) {
    for (const RegisterWrite& write : set_up_tiles(metrics, partition, ignore).writes) {
      if (write.address >> partition.geometry.column_shift >= partition.columns) {
        std::abort();
      }
    }
  }
  return 0;
}
