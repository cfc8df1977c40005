// Which events hold counters, and what those read.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "core/trace/timeline/argument_keys.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::timeline {

// A sample, the counters of one kernel, or an allocation. It takes any struct with Event's members.
bool holds_counters(const auto& event) {
  return event.shape == Shape::counter ||
         (event.shape == Shape::slice ? event.kind == Kind::counter
                                      : event.name == allocation_name);
}

// Nothing if the argument is no series. A duration is in microseconds, as in exports.
inline std::optional<double> series_value(const Arg& arg) {
  constexpr double ns_per_microsecond = 1000;
  switch (arg.is_member ? Type::text : arg.type) {
    case Type::integer:
      return static_cast<double>(arg.value.i);
    case Type::unsigned_integer:
      return static_cast<double>(arg.value.u);
    case Type::real:
      return arg.value.d;
    case Type::duration:
      return static_cast<double>(arg.value.i) / ns_per_microsecond;
    default:
      return std::nullopt;
  }
}

inline std::string series_name(std::string_view counter, std::string_view field) {
  std::string name(counter);
  return field == "value" || field == counter ? name : name.append(" ").append(field);
}

// Some arguments of a kernel's counters say where it ran, and measure nothing.
inline bool measures_kernel(const Arg& arg) {
  return !arg.quoted && arg.key != "device" && arg.key != "stream" && arg.key != "context";
}

// The series, in bytes, that torch.profiler's allocations carry.
inline constexpr std::array<std::string_view, 2> allocator_total_keys{"Total Allocated",
                                                                      "Total Reserved"};

// The counter that those belong to.
inline std::optional<std::string> allocator_name(const Event& allocation) {
  const Arg* device = allocation.find("Device Id");
  if (device == nullptr || device->type > Type::unsigned_integer) {
    return std::nullopt;
  }
  return device->value.i < 0 ? "Host memory"
                             : "Memory of device " + std::to_string(device->value.i);
}

// Empty if it has none.
inline std::string unit_of(const Info& info, const Event& event, std::string_view field) {
  Units::key_type key(event.category.text(), event.name.text(), field);
  auto found = info.units.find(key);
  if (found == info.units.end()) {
    std::get<1>(key).clear();
    found = info.units.find(key);
  }
  return found != info.units.end() ? found->second : std::string();
}

}  // namespace tracebay::timeline
