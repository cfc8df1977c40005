#include "sysman.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <utility>

#include "level_zero_calls.hpp"
#include "sysman_records.hpp"

namespace tracebay::xpu {
namespace {

// It lets a program pass its device handles to sysman. After zesInit that may crash.
constexpr const char* old_way_variable = "ZES_ENABLE_SYSMAN";

// The energy counter advances in steps, so a shorter time gives noise.
constexpr std::uint64_t least_power_interval_us = 10'000;

struct Family {
  const char* list;
  const char* describe;
  std::uint32_t structure_type;
};

// In the order of Quantity.
constexpr std::array families{
    Family{"zesDeviceEnumFrequencyDomains", "zesFrequencyGetProperties", 0x9},
    Family{"zesDeviceEnumPowerDomains", "zesPowerGetProperties", 0xd},
    Family{"zesDeviceEnumTemperatureSensors", "zesTemperatureGetProperties", 0x14},
    Family{"zesDeviceEnumMemoryModules", "zesMemoryGetProperties", 0xb},
};

// Sysman knows cards, and what a program takes for a GPU may be one tile of a card.
struct Card {
  void* handle = nullptr;
  SensorPlace place;
};

Card find_card(const sdk::VendorLibrary& loader, const Gpu& gpu) {
  for (void* driver : list_handles(loader, "zesDriverGet")) {
    if (Card card; succeeds(loader, "zesDriverGetDeviceByUuidExp", driver, gpu.uuid, &card.handle,
                            &card.place.on_tile, &card.place.tile)) {
      return card;
    }
  }
  return {};
}

std::optional<SensorProperties> describe(const sdk::VendorLibrary& loader, Quantity quantity,
                                         void* sensor) {
  const Family& family = families.at(static_cast<std::size_t>(quantity));
  SensorProperties properties{family.structure_type};
  PowerProperties power;
  const bool is_power = quantity == Quantity::power;
  if (!succeeds(loader, family.describe, sensor,
                is_power ? static_cast<void*>(&power) : &properties)) {
    return std::nullopt;
  }
  properties.place = is_power ? power.place : properties.place;
  return properties;
}

// Lower is better: the GPU's own sensors before those of its tiles or its card, and of the GPU's
// cores before the hottest of any part. Nothing for a sensor of something else.
std::optional<int> rank(Quantity quantity, const SensorProperties& sensor, const SensorPlace& gpu) {
  const bool of_cores = sensor.type == (quantity == Quantity::temperature ? 1 : 0);
  const bool of_any_part = quantity == Quantity::temperature && sensor.type == 0;
  const bool suits = quantity == Quantity::memory || of_cores;
  const bool of_other_tile =
      gpu.on_tile != 0 && sensor.place.on_tile != 0 && gpu.tile != sensor.place.tile;
  if (of_other_tile || (!suits && !of_any_part)) {
    return std::nullopt;
  }
  return (suits ? 0 : 2) + ((gpu.on_tile != 0) == (sensor.place.on_tile != 0) ? 0 : 1);
}

template <typename State>
State require_state(const sdk::VendorLibrary& loader, const char* function, void* sensor) {
  State state{};
  if (const std::uint32_t result = call(loader, function, sensor, &state)) {
    throw sdk::Error(TRACEBAY_FAILED, explain_ze(result));
  }
  return state;
}

}  // namespace

void ask_sycl_for_zesinit() {
  if (sdk::environment(old_way_variable).empty()) {
    setenv("UR_L0_ENABLE_SYSMAN_ENV_DEFAULT", "0", 0);
    setenv("UR_L0_ENABLE_ZESINIT_DEFAULT", "1", 0);
  }
}

Failure start_sysman(const sdk::VendorLibrary& loader) {
  if (const std::string old_way = sdk::environment(old_way_variable);
      !old_way.empty() && old_way != "0") {
    return "ZES_ENABLE_SYSMAN is set, and zesInit must not be mixed with that. SYCL sets it if it "
           "starts before the session is created";
  }
  if (const std::uint32_t result = call(loader, "zesInit", std::uint32_t{0})) {
    return "zesInit fails: " + explain_ze(result);
  }
  return std::nullopt;
}

Gauge::Gauge(const sdk::VendorLibrary& loader, const Gpu& gpu, Quantity quantity)
    : loader_(loader), quantity_(quantity) {
  const Card card = find_card(loader, gpu);
  if (card.handle == nullptr) {
    return;
  }
  std::map<int, std::multimap<std::uint32_t, void*>> ranked;  // And then by tile.
  const char* list = families.at(static_cast<std::size_t>(quantity)).list;
  for (void* sensor : list_handles(loader, list, card.handle)) {
    const auto properties = describe(loader, quantity, sensor);
    if (const auto order = properties ? rank(quantity, *properties, card.place) : std::nullopt) {
      const std::uint32_t tile = properties->place.on_tile != 0 ? properties->place.tile : 0;
      // The power domains of one place lie inside one another, and must not be added up.
      if (quantity != Quantity::power || !ranked[*order].contains(tile)) {
        ranked[*order].emplace(tile, sensor);
      }
    }
  }
  if (!ranked.empty()) {
    for (const auto& [tile, sensor] : ranked.begin()->second) {
      sensors_.push_back({sensor, std::nullopt});
    }
  }
  if (quantity == Quantity::power) {
    sdk::guard(nullptr, [&] { read(); });  // The next reading tells of a failure.
  }
}

std::optional<double> Gauge::read() {
  double sum = 0;
  double highest = 0;
  bool known = exists();
  for (Sensor& sensor : sensors_) {
    const std::optional<double> value = read(sensor);
    known = known && value;
    sum += value.value_or(0);
    highest = std::max(highest, value.value_or(0));
  }
  if (!known) {
    return std::nullopt;
  }
  if (quantity_ == Quantity::frequency) {
    return sum / static_cast<double>(sensors_.size());
  }
  return quantity_ == Quantity::temperature ? highest : sum;
}

std::optional<double> Gauge::read(Sensor& sensor) const {
  switch (quantity_) {
    case Quantity::frequency: {
      const auto state =
          require_state<FrequencyState>(loader_, "zesFrequencyGetState", sensor.handle);
      return state.actual >= 0 ? std::optional(state.actual) : std::nullopt;
    }
    case Quantity::power:
      return read_power(sensor);
    case Quantity::temperature:
      return require_state<double>(loader_, "zesTemperatureGetState", sensor.handle);
    case Quantity::memory: {
      const auto state = require_state<MemoryState>(loader_, "zesMemoryGetState", sensor.handle);
      return state.size >= state.free ? std::optional(static_cast<double>(state.size - state.free))
                                      : std::nullopt;
    }
  }
  return std::nullopt;
}

std::optional<double> Gauge::read_power(Sensor& sensor) const {
  const auto now = require_state<Energy>(loader_, "zesPowerGetEnergyCounter", sensor.handle);
  if (sensor.before && now.microseconds - sensor.before->microseconds < least_power_interval_us) {
    return std::nullopt;
  }
  const std::optional<Energy> before = std::exchange(sensor.before, now);
  if (!before || now.microjoules < before->microjoules || now.microseconds < before->microseconds) {
    return std::nullopt;  // The first reading, or a counter has wrapped.
  }
  return static_cast<double>(now.microjoules - before->microjoules) /
         static_cast<double>(now.microseconds - before->microseconds);
}

}  // namespace tracebay::xpu
