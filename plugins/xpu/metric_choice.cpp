#include "metric_choice.hpp"

#include <algorithm>
#include <string_view>

#include "level_zero_calls.hpp"
#include "metric_access.hpp"

namespace tracebay::xpu {
namespace {

struct Group {
  std::string name;
  std::vector<Metric> metrics;

  [[nodiscard]] const Metric* find(std::string_view wanted) const {
    const auto found =
        std::ranges::find_if(metrics, [&](const Metric& metric) { return metric.name == wanted; });
    return found != metrics.end() ? &*found : nullptr;
  }
};

void* find_metric_device(const Pti& pti, const Gpu& gpu) {
  for (const MetricDevice& device : list_with<MetricDevice>([&](auto* count, auto* devices) {
         return call(pti.library(), "ptiMetricsGetDevices", devices, count);
       })) {
    if (device.uuid == gpu.uuid) {
      return device.handle;
    }
  }
  return nullptr;
}

std::vector<Group> list_groups(const Pti& pti, void* device) {
  std::vector<Group> groups;
  for (const MetricGroup& group : list_with<MetricGroup>([&](auto* count, auto* found) {
         return call(pti.library(), "ptiMetricsGetMetricGroups", device, found, count);
       })) {
    std::vector<Metric> metrics(group.metric_count);
    if (group.sampling == MetricGroup::event_based && !metrics.empty() &&
        succeeds(pti.library(), "ptiMetricsGetMetricsProperties", group.handle, metrics.data())) {
      groups.push_back({group.name, std::move(metrics)});
    }
  }
  return groups;
}

void append_item(std::string& list, std::string_view item, const char* separator = ", ") {
  list += list.empty() ? "" : separator;
  list += item;
}

// Some metrics are in every one of dozens of groups.
std::string groups_with(std::span<const Group> groups, const std::string& name) {
  constexpr std::size_t most_shown = 3;
  std::string list;
  std::size_t count = 0;
  for (const Group& group : groups) {
    if (group.find(name) != nullptr && ++count <= most_shown) {
      append_item(list, group.name);
    }
  }
  return count > most_shown ? list + " and " + std::to_string(count - most_shown) + " more" : list;
}

[[noreturn]] void refuse_names(std::span<const Group> groups, std::span<const std::string> names) {
  std::string unknown;
  std::string places;
  for (const std::string& name : names) {
    if (const std::string list = groups_with(groups, name); list.empty()) {
      append_item(unknown, name);
    } else {
      append_item(places, name, "; ");
      places += " is in " + list;
    }
  }
  throw sdk::Error(
      TRACEBAY_INVALID_ARGUMENT,
      unknown.empty()
          ? "a GPU counts one group at a time, and none has them all: " + places
          : "it has no " + unknown + " for kernels; TRACEBAY_LOG=info lists what it has");
}

}  // namespace

MetricChoice choose_metrics(const Pti& pti, const Gpu& gpu, std::span<const std::string> names,
                            const sdk::Sink& sink) {
  void* device = find_metric_device(pti, gpu);
  const std::vector<Group> groups = list_groups(pti, device);
  if (groups.empty()) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, std::string("it offers none. ") + metrics_advice);
  }
  // The first that has them all, as PTI chooses.
  for (const Group& group : groups) {
    MetricChoice choice{device, {}};
    for (const std::string& name : names) {
      if (const Metric* metric = group.find(name)) {
        choice.metrics.push_back(*metric);
      }
    }
    if (choice.metrics.size() == names.size()) {
      return choice;
    }
  }
  for (const Group& group : groups) {
    for (const Metric& metric : group.metrics) {
      sink.info(gpu.name + ", group " + group.name + ": " + metric.name);
    }
  }
  refuse_names(groups, names);
}

}  // namespace tracebay::xpu
