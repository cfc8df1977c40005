// NVIDIA's management library, opened at run time. It comes with the driver, but its header does
// not.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace tracebay::nvml {

struct Nvml {
  using Result = int;  // 0 is success.
  using Device = struct OpaqueDevice*;
  using Sample = struct OpaqueSample*;

  static constexpr int sm_clock = 1;
  static constexpr int memory_clock = 2;
  static constexpr int die_sensor = 0;

  struct Memory {
    std::uint32_t version = sizeof(Memory) | 2U << 24U;
    std::uint64_t total = 0;
    std::uint64_t reserved = 0;
    std::uint64_t free = 0;
    std::uint64_t used = 0;
  };
  struct Support {
    std::uint32_t version = 1;
    std::uint32_t is_supported = 0;
  };
  struct Metric {
    std::uint32_t id;
    Result result;
    double value;
    std::array<const char*, 3> names;
  };
  struct Metrics {
    std::uint32_t version = 1;
    std::uint32_t count = 0;
    Sample earlier = nullptr;
    Sample later = nullptr;
    // Releases have added room without changing the version, so this has more than any.
    std::array<Metric, 1024> metrics{};
  };

  // Loads it, but does not start it. Throws "unavailable" if there is none.
  static Nvml open();

  // Throws with NVML's own text.
  void check(Result result, const std::string& action) const;

  std::string path;

  Result (*initialise)() = nullptr;
  Result (*shut_down)() = nullptr;
  const char* (*error_text)(Result) = nullptr;
  Result (*device_at)(const char*, Device*) = nullptr;
  Result (*name)(Device, char*, unsigned) = nullptr;
  Result (*power)(Device, unsigned*) = nullptr;
  Result (*power_limit)(Device, unsigned*) = nullptr;
  Result (*clock)(Device, int, unsigned*) = nullptr;
  Result (*max_clock)(Device, int, unsigned*) = nullptr;

  // Null in some releases.
  Result (*temperature)(Device, int, unsigned*) = nullptr;
  Result (*memory)(Device, Memory*) = nullptr;
  Result (*clock_reasons)(Device, std::uint64_t*) = nullptr;
  Result (*has_activity)(Device, Support*) = nullptr;
  Result (*new_sample)(Sample*) = nullptr;
  Result (*free_sample)(Sample) = nullptr;
  Result (*take_sample)(Device, Sample) = nullptr;
  Result (*compare_samples)(Metrics*) = nullptr;
};

}  // namespace tracebay::nvml
