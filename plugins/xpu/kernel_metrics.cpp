#include "kernel_metrics.hpp"

#include <string_view>
#include <tracebay/sdk/record_batch.hpp>
#include <utility>

#include "metric_access.hpp"

namespace tracebay::xpu {
namespace {

// An older PTI's scope has this many queries, and uses none twice.
constexpr std::uint64_t queries_of_a_scope = 1000;

tracebay_id declare_metrics(const sdk::Sink& sink, std::span<const Metric> metrics) {
  std::vector<tracebay_field> fields;
  std::vector<const char*> units;
  for (const Metric& metric : metrics) {
    const bool is_fraction = metric.type == ValueType::float32 || metric.type == ValueType::float64;
    fields.push_back(
        sdk::field(metric.name, is_fraction ? TRACEBAY_TYPE_DOUBLE : TRACEBAY_TYPE_UINT));
    const bool is_share = metric.unit != nullptr && std::string_view(metric.unit) == "percent";
    units.push_back(is_share ? "%" : metric.unit);
  }
  return sink.declare_schema({.kind = TRACEBAY_KIND_COUNTER,
                              .category = "xpu_metrics",
                              .place = TRACEBAY_ON_DEVICE,
                              .units = units.data()},
                             fields);
}

// PTI passes on no value of any other type.
std::optional<tracebay_value> widen(ValueType type, const MetricValue& value) {
  switch (type) {
    case ValueType::uint32:
      return tracebay_value{.u = value.uint32};
    case ValueType::uint64:
      return tracebay_value{.u = value.uint64};
    case ValueType::float32:
      return tracebay_value{.d = value.float32};
    case ValueType::float64:
      return tracebay_value{.d = value.float64};
    case ValueType::flag:
      return tracebay_value{.u = value.flag};
  }
  return std::nullopt;
}

}  // namespace

void KernelMetrics::start(const sdk::VendorLibrary& loader, std::span<const Gpu> gpus,
                          std::span<const std::string> names) {
  try {
    if (!sink_.wants(TRACEBAY_KIND_KERNEL) || !sink_.wants(TRACEBAY_KIND_COUNTER)) {
      throw sdk::Error(TRACEBAY_UNAVAILABLE, "they need the activities kernel and counter");
    }
    if (pti_.number() < version_number(0, 15)) {
      throw sdk::Error(TRACEBAY_UNAVAILABLE, "they need PTI 0.15, and this is " + pti_.version());
    }
    require_metric_access(loader, gpus);
    guard_scopes(pti_, loader);
  } catch (const sdk::Error& error) {
    return sink_.warn(std::string("no metrics: ") + error.what());
  }
  // A scope for each, since GPUs may differ, and before 1.0 a scope takes only one.
  for (const Gpu& gpu : gpus) {
    try {
      const MetricChoice choice = choose_metrics(pti_, gpu, names, sink_);
      counted_.push_back({gpu, choice.metrics, MetricScope(pti_, choice)});
      const std::scoped_lock lock(mutex_);
      ledgers_[gpu.uuid] = {};
    } catch (const sdk::Error& error) {
      sink_.warn("no metrics for " + gpu.name + ": " + error.what());
    }
  }
}

void KernelMetrics::note(const KernelRecord& kernel, const tracebay_record& shown) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = ledgers_.find(kernel.device); found != ledgers_.end()) {
    Ledger& ledger = found->second;
    ++ledger.seen;
    // A command list that runs again repeats its ids, and PTI counts the first run.
    const auto name = ledger.names.emplace(kernel.name != nullptr ? kernel.name : "").first;
    ledger.kernels.insert({kernel.id, {*name, shown}});
  }
}

bool KernelMetrics::is_full() const {
  const std::scoped_lock lock(mutex_);
  std::size_t count = 0;
  for (const auto& [device, ledger] : ledgers_) {
    count += ledger.kernels.size();
  }
  return count >= capacity;
}

void KernelMetrics::stop() const {
  for (const Counted& counted : counted_) {
    counted.scope.stop();
  }
}

void KernelMetrics::emit() {
  auto ledgers = [&] {
    const std::scoped_lock lock(mutex_);
    return std::exchange(ledgers_, {});
  }();
  for (const Counted& counted : std::exchange(counted_, {})) {
    emit(counted, ledgers[counted.gpu.uuid]);
  }
}

void KernelMetrics::emit(const Counted& counted, const Ledger& ledger) {
  const tracebay_id schema = ledger.seen != 0 ? declare_metrics(sink_, counted.metrics) : 0;
  sdk::RecordBatch batch(sink_);
  std::vector<tracebay_value> values(counted.metrics.size());
  std::uint64_t joined = 0;
  counted.scope.read([&](const ScopeRecord& result) {
    const auto found = ledger.kernels.find(result.kernel_id);
    if (found == ledger.kernels.end()) {
      return sink_.report_loss("metrics without their kernel");
    }
    tracebay_record record = found->second.shown;
    record.schema = schema;
    record.name = sink_.intern(found->second.name);
    record.track = tracks_.beside(record.track, "Metrics");
    record.absent = 0;
    for (std::size_t index = 0; index < values.size(); ++index) {
      const auto value = widen(counted.metrics[index].type, result.values[index]);
      values[index] = value.value_or(tracebay_value{});
      record.absent |= value ? 0U : 1U << index;
    }
    batch.add(record, values);
    ++joined;
  });
  if (joined < ledger.seen) {
    std::string why =
        "PTI misses those that were launched before it began, that run again from a command list, "
        "or whose counters come late";
    if (joined == 0) {
      why = metrics_advice;
    } else if (ledger.seen > queries_of_a_scope && joined <= queries_of_a_scope) {
      why = "PTI " + pti_.version() + " counts the first " + std::to_string(queries_of_a_scope) +
            ". " + window_advice;
    }
    sink_.warn(std::to_string(ledger.seen - joined) + " of " + std::to_string(ledger.seen) +
               " kernels on XPU " + std::to_string(tracks_.device(counted.gpu.uuid)) +
               " have no metrics. " + why);
  }
}

}  // namespace tracebay::xpu
