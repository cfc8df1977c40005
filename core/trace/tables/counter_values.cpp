#include "core/trace/tables/counter_values.hpp"

#include "core/support/text.hpp"
#include "core/trace/timeline/counters.hpp"

namespace tracebay::tables {
namespace {

std::vector<CounterValue> allocator_totals(const timeline::Event& allocation) {
  const timeline::Arg* device = allocation.find("Device Id");
  if (device == nullptr || device->type > timeline::Type::unsigned_integer) {
    return {};
  }
  const std::string memory =
      device->value.i < 0 ? "Host memory" : "Memory of device " + std::to_string(device->value.i);
  std::vector<CounterValue> values;
  for (const std::string_view key : {"Total Allocated", "Total Reserved"}) {
    const timeline::Arg* total = allocation.find(key);
    if (const auto value = total != nullptr ? timeline::series_value(*total) : std::nullopt) {
      values.push_back({concat(memory, " ", key), "bytes", *value});
    }
  }
  return values;
}

// Some arguments of a kernel's counters say where it ran.
bool measures_kernel(const timeline::Arg& arg) {
  return !arg.quoted && arg.key != "device" && arg.key != "stream" && arg.key != "context";
}

}  // namespace

std::vector<CounterValue> counter_values(const timeline::Info& info, const timeline::Event& event) {
  if (event.shape == timeline::Shape::instant) {
    return allocator_totals(event);
  }
  const bool of_kernel = event.shape == timeline::Shape::slice;
  const std::string_view counter = event.name.text();
  std::vector<CounterValue> values;
  for (const timeline::Arg& arg : event.args) {
    const std::optional<double> value = timeline::series_value(arg);
    if (!value || (of_kernel && !measures_kernel(arg))) {
      continue;
    }
    const std::string_view field = arg.key.text();
    values.push_back({of_kernel                              ? std::string(field)
                      : field == "value" || field == counter ? std::string(counter)
                                                             : concat(counter, " ", field),
                      timeline::unit_of(info, event, field), *value});
  }
  return values;
}

}  // namespace tracebay::tables
