// Frequency, power, temperature and memory, as counters.
#pragma once

#include <span>
#include <tracebay/sdk/sink.hpp>
#include <vector>

#include "sysman.hpp"
#include "tracks.hpp"

namespace tracebay::xpu {

// Sysman must have been started. One call at a time.
class Telemetry {
public:
  Telemetry(const sdk::VendorLibrary& loader, std::span<const Gpu> gpus, const sdk::Sink& sink,
            Tracks& tracks);

  // Reads the GPUs that this process has had work on, since the others may be another rank's.
  void sample();

private:
  struct Series {
    Gpu gpu;
    const char* name;
    tracebay_id schema;
    Gauge gauge;
  };

  // False if the series has come to its end.
  bool sample(Series& series);

  sdk::Sink sink_;
  Tracks& tracks_;
  std::vector<Series> series_;
};

}  // namespace tracebay::xpu
