// The values of counters: each field over time, and those of each kernel.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "core/trace/analysis/name_table.hpp"
#include "core/trace/analysis/process_index.hpp"

namespace tracebay::analysis {

class CounterTally {
public:
  explicit CounterTally(const ProcessIndex& processes) : processes_(processes) {}

  // An event that holds counters.
  void add(const timeline::Event& event);
  void finish(Summary& summary);

private:
  struct Bin {
    Spread values;
    std::int64_t latest_time = timeline::no_time;
    double latest = 0;
  };

  struct Chart {
    CounterSeries series;
    std::vector<Bin> bins;
  };

  void add_allocation(const timeline::Event& event);
  // `unit` beats the one that the trace declares.
  void add_sample(const timeline::Event& event, timeline::Symbol counter, const timeline::Arg& arg,
                  const char* unit = nullptr);
  void add_kernel(const timeline::Event& slice);
  // False, and a value more is counted as left out, if there is no room.
  bool reserve(std::size_t bytes);

  const ProcessIndex& processes_;
  std::size_t room_ = std::size_t{32} << 20U;
  std::int64_t left_out_ = 0;
  NameTable names_{std::size_t{16} << 20U};

  // By process, device, counter and field.
  std::map<std::array<std::uint32_t, 4>, Chart> charts_;
  std::map<std::uint32_t, KernelCounters> kernels_;
  // By category and field.
  std::map<std::array<std::uint32_t, 2>, std::size_t> metric_indices_;
  std::vector<Metric> metrics_;
};

}  // namespace tracebay::analysis
