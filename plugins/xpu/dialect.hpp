// All that differs between PTI's versions.
#pragma once

#include <array>
#include <cstdint>

#include "records.hpp"

namespace tracebay::xpu {

// How API calls are chosen for tracing, and named in their records.
enum class Calls { fixed_and_named, by_id, by_class };

struct Dialect {
  std::uint32_t since;  // A version_number.
  Calls calls;
  std::uint32_t views;  // The bit of each View that it has.
  const char* core;     // The library behind the front one, from the front's folder.
  // Otherwise a fill's SYCL queue is uninitialised memory.
  bool fills_name_a_queue = false;
  // ApiClass::gpu_operations has driver calls too.
  bool classes_hold_appends = false;
  // Device records end in an Engine, and communication has two sizes.
  bool long_records = false;

  // For what older loaders do not offer.
  [[nodiscard]] constexpr bool asks_the_driver_file() const { return calls != Calls::by_class; }
};

constexpr std::uint32_t version_number(std::uint32_t major, std::uint32_t minor,
                                       std::uint32_t patch = 0) {
  return (major * 10000) + (minor * 100) + patch;
}

constexpr std::uint32_t bit(View view) { return 1U << static_cast<std::uint32_t>(view); }

inline constexpr std::uint32_t views_0_10 =
    bit(View::kernel) | bit(View::copy) | bit(View::peer_copy) | bit(View::fill) |
    bit(View::runtime_api) | bit(View::external_correlation) | bit(View::overhead);
inline constexpr std::uint32_t views_0_11 = views_0_10 | bit(View::driver_api);
inline constexpr std::uint32_t views_0_12 = views_0_11 | bit(View::synchronization);
inline constexpr std::uint32_t views_0_17 = views_0_12 | bit(View::communication);

inline constexpr std::array dialects{
    Dialect{version_number(0, 10), Calls::fixed_and_named, views_0_10, "libpti.so.0.10"},
    Dialect{version_number(0, 11), Calls::by_id, views_0_11, "libpti.so"},
    Dialect{version_number(0, 12), Calls::by_class, views_0_12, "libpti.so"},
    Dialect{version_number(0, 14), Calls::by_class, views_0_12, "libpti.so", true},
    Dialect{version_number(0, 16), Calls::by_class, views_0_12, "libpti.so", true, true},
    Dialect{version_number(0, 17), Calls::by_class, views_0_17, "libpti.so", true, true},
    Dialect{version_number(1, 0), Calls::by_class, views_0_17, "pti/libpti.so", true, true, true},
};

// The newest row of this major version that is not newer than the release. Null if there is none.
constexpr const Dialect* find_dialect(std::uint32_t major, std::uint32_t minor) {
  const Dialect* found = nullptr;
  for (const Dialect& dialect : dialects) {
    if (dialect.since / 10000 == major && dialect.since / 100 % 100 <= minor) {
      found = &dialect;
    }
  }
  return found;
}

}  // namespace tracebay::xpu
