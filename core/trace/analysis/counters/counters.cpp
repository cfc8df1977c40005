#include "core/trace/analysis/counters/counters.hpp"

#include <tuple>

#include "core/trace/analysis/idle/course.hpp"
#include "core/trace/analysis/kernel_names.hpp"
#include "core/trace/analysis/text_table.hpp"
#include "core/trace/timeline/counters.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::size_t max_charted_series = 256;
constexpr std::size_t max_shortened_kernels = 1000;
// What a row costs besides its texts.
constexpr std::size_t row_overhead = 256;

std::size_t bin_of(std::int64_t time, const timeline::Info& info) {
  const double share = static_cast<double>(time - info.start) /
                       static_cast<double>(std::max<std::int64_t>(info.end - info.start, 1));
  return static_cast<std::size_t>(std::clamp(share * counter_bins, 0.0, counter_bins - 1.0));
}

}  // namespace

void CounterTally::add(const timeline::Event& event) {
  if (event.shape == timeline::Shape::slice) {
    add_kernel(event);
  } else if (event.shape == timeline::Shape::instant) {
    add_allocation(event);
  } else {
    for (const timeline::Arg& arg : event.args) {
      add_sample(event, event.name, arg);
    }
  }
}

bool CounterTally::reserve(std::size_t bytes) {
  // Once names run out, different ones share a number.
  const bool fits = bytes + row_overhead <= room_ && !names_.overflowed();
  room_ -= fits ? bytes + row_overhead : 0;
  left_out_ += fits ? 0 : 1;
  return fits;
}

void CounterTally::add_allocation(const timeline::Event& event) {
  const std::optional<std::string> name = timeline::allocator_name(event);
  for (const std::string_view key : timeline::allocator_total_keys) {
    if (const timeline::Arg* total = name ? event.find(key) : nullptr) {
      add_sample(event, timeline::Symbol(*name), *total, "bytes");
    }
  }
}

void CounterTally::add_sample(const timeline::Event& event, timeline::Symbol counter,
                              const timeline::Arg& arg, const char* unit) {
  const std::optional<double> value = timeline::series_value(arg);
  if (!value) {
    return;
  }
  const timeline::Info& info = processes_.info();
  const std::uint32_t device = event.on_device() ? processes_.device_of(event) : no_index;
  const std::uint32_t process = processes_.process_of(event);
  const std::array key{process, device, names_.number(counter), names_.number(arg.key)};
  auto known = charts_.find(key);
  if (known == charts_.end()) {
    CounterSeries series{
        .process = process,
        .counter = std::string(counter.text()),
        .field = std::string(arg.key.text()),
        .unit = unit != nullptr ? unit : timeline::unit_of(info, event, arg.key.text())};
    if (event.on_device()) {
      series.device_index = info.devices[device].index;
      series.device = label_of(info.devices[device]);
    }
    if (!reserve(series.counter.size() + series.field.size() + series.unit.size() +
                 series.device.size())) {
      return;
    }
    const std::size_t bin_count = charts_.size() < max_charted_series ? counter_bins : 0;
    known = charts_.emplace(key, Chart{std::move(series), std::vector<Bin>(bin_count)}).first;
  }
  Chart& chart = known->second;
  chart.series.values.add(*value);
  if (!chart.bins.empty()) {
    Bin& bin = chart.bins[bin_of(event.start, info)];
    bin.values.add(*value);
    if (event.start >= bin.latest_time) {
      bin.latest_time = event.start;
      bin.latest = *value;
    }
  }
}

void CounterTally::add_kernel(const timeline::Event& slice) {
  const std::uint32_t name = names_.number(slice.name);
  if (!kernels_.contains(name)) {
    if (!reserve(slice.name.text().size())) {
      return;
    }
    kernels_[name].name = slice.name.text();
  }
  KernelCounters& kernel = kernels_[name];
  kernel.time.add(slice.duration());
  for (const timeline::Arg& arg : slice.args) {
    const std::optional<double> value = timeline::series_value(arg);
    if (!value || !timeline::measures_kernel(arg)) {
      continue;
    }
    const std::array key{names_.number(slice.category), names_.number(arg.key)};
    if (!metric_indices_.contains(key)) {
      Metric metric{std::string(arg.key.text()),
                    timeline::unit_of(processes_.info(), slice, arg.key.text())};
      if (!reserve(metric.name.size() + metric.unit.size())) {
        continue;
      }
      metric_indices_[key] = metrics_.size();
      metrics_.push_back(std::move(metric));
    }
    if (const std::size_t index = metric_indices_[key];
        kernel.values.contains(index) || reserve(0)) {
      kernel.values[index].add(*value);
    }
  }
}

void CounterTally::finish(Summary& summary) {
  for (auto& [key, chart] : charts_) {
    CounterSeries& series = summary.series.emplace_back(std::move(chart.series));
    std::int64_t seen = 0;
    double held = 0;
    for (const Bin& bin : chart.bins) {
      Spread& shown = series.bins.emplace_back(bin.values);
      if (bin.values.count != 0) {
        seen += bin.values.count;
        held = bin.latest;
      } else if (seen != 0 && seen != series.values.count) {
        shown.add(held);
      }
    }
  }
  std::ranges::stable_sort(summary.series, {}, [](const CounterSeries& series) {
    return std::tie(series.device, series.counter);
  });
  for (auto& [name, kernel] : kernels_) {
    if (!kernel.values.empty()) {
      summary.kernel_counters.push_back(std::move(kernel));
    }
  }
  std::ranges::sort(summary.kernel_counters, [](const auto& a, const auto& b) {
    return std::tie(b.time.total, a.name) < std::tie(a.time.total, b.name);
  });
  std::vector<std::string*> names;
  for (KernelCounters& kernel : summary.kernel_counters) {
    if (names.size() < max_shortened_kernels) {
      names.push_back(&(kernel.short_name = kernel.name));
    }
  }
  shorten_kernel_names(names);
  summary.metrics = std::move(metrics_);
  if (left_out_ != 0) {
    summary.notices.push_back("there are too many different counters: " +
                              counted(left_out_, "sample is", "samples are") + " not shown");
  }
}

}  // namespace tracebay::analysis
