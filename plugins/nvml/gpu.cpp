#include "gpu.hpp"

#include <memory>
#include <tracebay/sdk/clock.hpp>
#include <utility>
#include <vector>

namespace tracebay::nvml {
namespace {

// Bits of NVML's reasons for the present clock. The others, such as idleness, are not throttling.
constexpr std::uint64_t power_cap = 0x4;
constexpr std::uint64_t hardware_slowdown = 0x8;
constexpr std::uint64_t thermal = 0x20 | 0x40;
constexpr std::uint64_t power_brake = 0x80;

// NVML's numbers for the series of "Activity".
constexpr std::array<std::uint32_t, 4> activity_metrics{2, 3, 5, 10};

}  // namespace

Gpu::Gpu(const Nvml& nvml, const sdk::Sink& sink, std::uint32_t index, const std::string& address)
    : nvml_(nvml),
      sink_(sink),
      power_(declare("Power", "W", {"draw", "limit"})),
      clocks_(declare("Clocks", "MHz", {"SM", "SM max", "memory"})),
      throttled_(declare("Throttled", nullptr,
                         {"power cap", "thermal", "hardware slowdown", "power brake"})),
      temperature_(declare("Temperature", "°C", {"GPU"})),
      memory_(declare("Device memory", "bytes", {"used", "free"})),
      activity_(declare("Activity", "%", {"SM", "occupancy", "tensor", "memory bandwidth"})) {
  nvml.check(nvml.device_at(address.c_str(), &device_), "find the GPU at " + address);
  std::array<char, 96> name{"NVIDIA GPU"};
  nvml.name(device_, name.data(), name.size());
  sink.declare_device(index, name.data(), "GPU " + std::to_string(index));
  track_ = sink.declare_track({.device = index, .name = "Telemetry"});

  if (Nvml::Support support; nvml.has_activity != nullptr &&
                             nvml.has_activity(device_, &support) == 0 &&
                             support.is_supported != 0) {
    for (Nvml::Sample& sample : samples_) {
      nvml.new_sample(&sample);
    }
  }
}

Gpu::~Gpu() {
  for (const Nvml::Sample sample : samples_) {
    if (sample != nullptr) {
      nvml_.free_sample(sample);
    }
  }
}

Gpu::Counter Gpu::declare(const char* name, const char* unit,
                          std::initializer_list<const char*> series) {
  std::vector<tracebay_field> fields;
  for (const char* key : series) {
    fields.push_back(sdk::field(key, TRACEBAY_TYPE_DOUBLE));
  }
  const std::vector<const char*> units(series.size(), unit);
  return {name, sink_.declare_schema({.kind = TRACEBAY_KIND_COUNTER,
                                      .category = "gpu_telemetry",
                                      .place = TRACEBAY_ON_DEVICE,
                                      .clock = TRACEBAY_CLOCK_MONOTONIC_RAW,
                                      .shape = TRACEBAY_SHAPE_COUNTER,
                                      .units = units.data()},
                                     fields)};
}

void Gpu::emit(const Counter& counter, std::uint64_t time,
               std::initializer_list<Reading> readings) {
  std::vector<tracebay_value> values;
  std::uint32_t absent = 0;
  for (const Reading& reading : readings) {
    absent |= reading ? 0 : 1U << values.size();
    values.push_back({.d = reading.value_or(0)});
  }
  if (absent != (1U << values.size()) - 1) {
    sink_.emit({.schema = counter.schema,
                .name = sink_.intern(counter.name),
                .track = track_,
                .absent = absent,
                .start = time,
                .values = values.data()});
  }
}

void Gpu::sample() {
  const std::uint64_t time = sdk::now_ns(CLOCK_MONOTONIC_RAW);
  const auto read = [this](auto* function, double scale, auto... arguments) {
    unsigned value = 0;
    return function != nullptr && function(device_, arguments..., &value) == 0
               ? Reading(value / scale)
               : std::nullopt;
  };
  emit(power_, time, {read(nvml_.power, 1000), read(nvml_.power_limit, 1000)});
  emit(clocks_, time,
       {read(nvml_.clock, 1, Nvml::sm_clock), read(nvml_.max_clock, 1, Nvml::sm_clock),
        read(nvml_.clock, 1, Nvml::memory_clock)});
  sample_reasons(time);
  emit(temperature_, time, {read(nvml_.temperature, 1, Nvml::die_sensor)});
  if (Nvml::Memory memory; nvml_.memory != nullptr && nvml_.memory(device_, &memory) == 0) {
    emit(memory_, time, {static_cast<double>(memory.used), static_cast<double>(memory.free)});
  }
  sample_activity(time);
}

void Gpu::sample_reasons(std::uint64_t time) {
  std::uint64_t reasons = 0;
  const auto holds = [&](std::uint64_t bits) { return (reasons & bits) != 0 ? 1.0 : 0.0; };
  if (nvml_.clock_reasons != nullptr && nvml_.clock_reasons(device_, &reasons) == 0) {
    emit(throttled_, time,
         {holds(power_cap), holds(thermal), holds(hardware_slowdown), holds(power_brake)});
  }
}

// A counter holds from its time on, so the mean between two samples gets the earlier's.
void Gpu::sample_activity(std::uint64_t time) {
  if (samples_[0] == nullptr || samples_[1] == nullptr ||
      nvml_.take_sample(device_, samples_[1]) != 0) {
    return;
  }
  const auto asked = std::make_unique<Nvml::Metrics>();
  asked->earlier = samples_[0];
  asked->later = samples_[1];
  for (const std::uint32_t metric : activity_metrics) {
    asked->metrics[asked->count++].id = metric;
  }
  const auto answer = [&](std::size_t index) {
    return asked->metrics[index].result == 0 ? Reading(asked->metrics[index].value) : std::nullopt;
  };
  if (sampled_at_ != 0 && nvml_.compare_samples(asked.get()) == 0) {
    emit(activity_, sampled_at_, {answer(0), answer(1), answer(2), answer(3)});
  }
  std::swap(samples_[0], samples_[1]);
  sampled_at_ = time;
}

}  // namespace tracebay::nvml
