#include "metric_scope.hpp"

#include <unistd.h>

#include <span>
#include <vector>

#include "imports.hpp"
#include "level_zero_calls.hpp"
#include "metric_access.hpp"

namespace tracebay::xpu {
namespace {

constexpr std::uint32_t for_each_kernel = 1;
constexpr std::size_t collection_buffer_size = std::size_t{256} << 10U;

pid_t scope_process = 0;
std::uint32_t (*activate_groups)(void*, void*, std::uint32_t, void**) = nullptr;

std::uint32_t keep_query_pool(void* /*pool*/) { return 0; }

std::uint32_t activate_unless_forked(void* context, void* device, std::uint32_t count,
                                     void** groups) {
  return getpid() == scope_process ? activate_groups(context, device, count, groups) : 0;
}

}  // namespace

void guard_scopes(const Pti& pti, const sdk::VendorLibrary& loader) {
  scope_process = getpid();
  loader.require(activate_groups, "zetContextActivateMetricGroups");
  for (const Failure& failure :
       {redirect_import(pti.core_path(), "zetMetricQueryPoolDestroy",
                        reinterpret_cast<void*>(&keep_query_pool)),
        redirect_import(pti.core_path(), "zetContextActivateMetricGroups",
                        reinterpret_cast<void*>(&activate_unless_forked))}) {
    if (failure) {
      throw sdk::Error(TRACEBAY_FAILED, "they cannot be counted safely, since " + *failure);
    }
  }
}

MetricScope::MetricScope(const Pti& pti, const MetricChoice& choice) : pti_(&pti) {
  const auto require = [&](const char* function, auto... arguments) {
    if (const Pti::Result result = call(pti.library(), function, arguments...)) {
      throw sdk::Error(TRACEBAY_FAILED, std::string(function) + " gives " + pti.explain(result) +
                                            ". " + metrics_advice);
    }
  };
  void* handle = nullptr;
  require("ptiMetricsScopeEnable", &handle);
  handle_ = {handle, [&pti](void* scope) { call(pti.library(), "ptiMetricsScopeDisable", scope); }};

  std::vector<const char*> names;
  names.reserve(choice.metrics.size());
  for (const Metric& metric : choice.metrics) {
    names.push_back(metric.name);
  }
  require("ptiMetricsScopeConfigure", handle, for_each_kernel, &choice.device, std::uint32_t{1},
          names.data(), names.size());
  require("ptiMetricsScopeSetCollectionBufferSize", handle, collection_buffer_size);
  require("ptiMetricsScopeStartCollection", handle);
}

void MetricScope::stop() const {
  call(pti_->library(), "ptiMetricsScopeStopCollection", handle_.get());
}

void MetricScope::read(const std::function<void(const ScopeRecord&)>& visit) const {
  const auto ask = [&](const char* function, auto... arguments) {
    return succeeds(pti_->library(), function, handle_.get(), arguments...);
  };
  std::size_t buffer_count = 0;
  ask("ptiMetricsScopeGetCollectionBuffersCount", &buffer_count);
  for (std::size_t index = 0; index < buffer_count; ++index) {
    void* raw = nullptr;
    std::size_t size = 0;
    std::size_t count = 0;
    if (!ask("ptiMetricsScopeGetCollectionBuffer", index, &raw, &size) ||
        !ask("ptiMetricsScopeQueryMetricsBufferSize", raw, &size, &count) || count == 0) {
      continue;
    }
    // The records come first, and then the values that they point to.
    std::vector<ScopeRecord> memory((size / sizeof(ScopeRecord)) + 1);
    if (ask("ptiMetricsScopeCalculateMetrics", raw, memory.data(), size, &count)) {
      for (const ScopeRecord& record : std::span(memory).first(count)) {
        if (record.values != nullptr) {
          visit(record);
        }
      }
    }
  }
}

}  // namespace tracebay::xpu
