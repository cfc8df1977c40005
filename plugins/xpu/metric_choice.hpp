// Finds the metrics that the user has named among those of a GPU.
#pragma once

#include <span>
#include <string>
#include <tracebay/sdk/sink.hpp>
#include <vector>

#include "level_zero.hpp"
#include "metric_records.hpp"
#include "pti.hpp"

namespace tracebay::xpu {

struct MetricChoice {
  void* device;                 // PTI's handle.
  std::vector<Metric> metrics;  // In the order of the names. PTI keeps their texts for ever.
};

// Throws unless one group has them all, and then logs what there is to choose from.
MetricChoice choose_metrics(const Pti& pti, const Gpu& gpu, std::span<const std::string> names,
                            const sdk::Sink& sink);

}  // namespace tracebay::xpu
