// AMD's `control_instrumentation` settings. A bad one warns and is left out.
#pragma once

#include <tracebay/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dtrace/metrics.hpp"

namespace tracebay::aie {

struct Config {
  // The single form has one entry, which serves every inference.
  std::vector<Metrics> entries;
  bool is_sequence = false;
  std::uint64_t start_inference = 0;
  std::optional<double> clock_mhz;  // It beats the design's.
};

// One of XRT's settings by its dotted name, or "".
using XrtSetting = std::function<std::string(const char* key)>;

// `section` is the `aie` section of our own configuration, which wins over XRT's settings.
Config read_config(std::span<const tracebay_arg> section, const XrtSetting& xrt_setting,
                   const Warn& warn);

}  // namespace tracebay::aie
