// Sysman's structures, as far as the plugin reads them.
#pragma once

#include <array>
#include <cstdint>

namespace tracebay::xpu {

struct SensorPlace {
  std::uint8_t on_tile = 0;
  std::uint32_t tile = 0;
};

// Of a frequency domain, a temperature sensor or a memory module.
struct SensorProperties {
  std::uint32_t structure_type;
  void* next = nullptr;
  std::uint32_t type = 0;
  SensorPlace place{};
  std::array<std::uint32_t, 5> unused{};
};

struct PowerProperties {
  std::uint32_t structure_type = 0xd;
  void* next = nullptr;
  SensorPlace place{};
  std::array<std::uint32_t, 4> unused{};
};

struct FrequencyState {
  std::uint32_t structure_type = 0x1b;
  void* next = nullptr;
  std::array<double, 4> unused{};
  double actual = -1;  // Negative if it is not known.
  std::uint32_t throttle_reasons = 0;
};

struct MemoryState {
  std::uint32_t structure_type = 0x1e;
  void* next = nullptr;
  std::uint32_t health = 0;
  std::uint64_t free = 0;
  std::uint64_t size = 0;
};

}  // namespace tracebay::xpu
