#include "telemetry.hpp"

#include <array>
#include <string>
#include <tracebay/sdk/clock.hpp>

namespace tracebay::xpu {
namespace {

struct ShownQuantity {
  Quantity quantity;
  const char* name;
  const char* field;
  const char* unit;
};

constexpr std::array shown_quantities{
    ShownQuantity{Quantity::frequency, "Clocks", "core", "MHz"},
    ShownQuantity{Quantity::power, "Power", "draw", "W"},
    ShownQuantity{Quantity::temperature, "Temperature", "core", "°C"},
    ShownQuantity{Quantity::memory, "Memory", "used", "bytes"},
};

}  // namespace

Telemetry::Telemetry(const sdk::VendorLibrary& loader, std::span<const Gpu> gpus,
                     const sdk::Sink& sink, Tracks& tracks)
    : sink_(sink), tracks_(tracks) {
  for (const auto& [quantity, name, field, unit] : shown_quantities) {
    const tracebay_id schema = sink.declare_schema({.kind = TRACEBAY_KIND_COUNTER,
                                                    .category = "xpu_telemetry",
                                                    .place = TRACEBAY_ON_DEVICE,
                                                    .clock = TRACEBAY_CLOCK_MONOTONIC_RAW,
                                                    .shape = TRACEBAY_SHAPE_COUNTER,
                                                    .units = &unit},
                                                   {sdk::field(field, TRACEBAY_TYPE_DOUBLE)});
    for (const Gpu& gpu : gpus) {
      if (Gauge gauge(loader, gpu, quantity); gauge.exists()) {
        series_.push_back({gpu, name, schema, std::move(gauge)});
      } else {
        sink.info(gpu.name + " has no sensor for " + name);
      }
    }
  }
  if (series_.empty()) {
    sink.warn(
        "no telemetry: sysman has no sensors for these GPUs, or is older than Level Zero 1.9");
  }
}

void Telemetry::sample() {
  const bool sees_work = sink_.wants(TRACEBAY_KIND_KERNEL) || sink_.wants(TRACEBAY_KIND_COPY) ||
                         sink_.wants(TRACEBAY_KIND_FILL);
  for (auto series = series_.begin(); series != series_.end();) {
    const bool is_due = !sees_work || tracks_.has_used(series->gpu.uuid);
    series = !is_due || sample(*series) ? series + 1 : series_.erase(series);
  }
}

bool Telemetry::sample(Series& series) {
  try {
    if (const std::optional<double> reading = series.gauge.read()) {
      const tracebay_value value{.d = *reading};
      sink_.emit({.schema = series.schema,
                  .name = sink_.intern(series.name),
                  .track = tracks_.telemetry(series.gpu.uuid),
                  .start = sdk::now_ns(CLOCK_MONOTONIC_RAW),
                  .values = &value});
    }
    return true;
  } catch (const sdk::Error& error) {
    sink_.warn(std::string("no counter ") + series.name + " for " + series.gpu.name + ": " +
               error.what());
    return false;
  }
}

}  // namespace tracebay::xpu
