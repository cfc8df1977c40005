// A GPU's sensors, through Level Zero's system management.
#pragma once

#include <cstdint>
#include <optional>
#include <tracebay/sdk/vendor_library.hpp>
#include <vector>

#include "imports.hpp"
#include "level_zero.hpp"

namespace tracebay::xpu {

// Unless told otherwise, SYCL starts sysman in an older way, which rules out ours.
void ask_sycl_for_zesinit();

// Call it after Level Zero has started. The first call switches off any tracing in the loader.
[[nodiscard]] Failure start_sysman(const sdk::VendorLibrary& loader);

enum class Quantity : std::uint8_t { frequency, power, temperature, memory };

// One quantity of a GPU, which may take a sensor on each of its tiles.
class Gauge {
public:
  Gauge(const sdk::VendorLibrary& loader, const Gpu& gpu, Quantity quantity);

  [[nodiscard]] bool exists() const { return !sensors_.empty(); }

  // In MHz, W, °C or bytes; nothing if it is not known now. Power is the mean since the reading
  // before, or since construction. Throws if the driver refuses.
  std::optional<double> read();

private:
  struct Energy {
    std::uint64_t microjoules = 0;
    std::uint64_t microseconds = 0;
  };
  struct Sensor {
    void* handle;
    std::optional<Energy> before;
  };

  std::optional<double> read(Sensor& sensor) const;
  std::optional<double> read_power(Sensor& sensor) const;

  sdk::VendorLibrary loader_;
  Quantity quantity_;
  std::vector<Sensor> sensors_;
};

}  // namespace tracebay::xpu
