#include "core/trace/tables/counter_values.hpp"

#include "core/trace/timeline/counters.hpp"

namespace tracebay::tables {
namespace {

std::vector<CounterValue> allocator_totals(const timeline::Event& allocation) {
  const std::optional<std::string> memory = timeline::allocator_name(allocation);
  std::vector<CounterValue> values;
  for (const std::string_view key : timeline::allocator_total_keys) {
    const timeline::Arg* total = memory ? allocation.find(key) : nullptr;
    if (const auto value = total != nullptr ? timeline::series_value(*total) : std::nullopt) {
      values.push_back({timeline::series_name(*memory, key), "bytes", *value});
    }
  }
  return values;
}

}  // namespace

std::vector<CounterValue> counter_values(const timeline::Info& info, const timeline::Event& event) {
  if (event.shape == timeline::Shape::instant) {
    return allocator_totals(event);
  }
  const bool of_kernel = event.shape == timeline::Shape::slice;
  std::vector<CounterValue> values;
  for (const timeline::Arg& arg : event.args) {
    const std::optional<double> value = timeline::series_value(arg);
    if (!value || (of_kernel && !timeline::measures_kernel(arg))) {
      continue;
    }
    const std::string_view field = arg.key.text();
    values.push_back(
        {of_kernel ? std::string(field) : timeline::series_name(event.name.text(), field),
         timeline::unit_of(info, event, field), *value});
  }
  return values;
}

}  // namespace tracebay::tables
