#include "core/trace/analysis/device_sweep.hpp"

#include <array>

namespace tracebay::analysis {
namespace {

// CUDA and ROCm say so. Intel calls such memory M.
bool is_pageable(std::string_view copy) {
  constexpr auto marks = std::to_array<std::string_view>({"Pageable", "Memcpy M2D", "Memcpy D2M"});
  return std::ranges::any_of(
      marks, [&](std::string_view mark) { return copy.find(mark) != std::string_view::npos; });
}

// Spreads stretches of work over the bins of one device.
struct Binner {
  Utilisation& bins;
  const BinGrid& grid;
  ThrottleTally* throttle;  // Is told of them too, if it watches the device.
  std::uint32_t device;

  void operator()(std::int64_t from, std::int64_t to, Work work) const {
    if (throttle != nullptr) [[unlikely]] {
      throttle->add_busy(device, from, to);
    }
    if (!bins.empty()) {
      grid.spread(from, to, work, bins);
    }
  }
};

}  // namespace

void DeviceSweep::add_work(const timeline::Event& event, Work work) {
  const std::int64_t launched = event.launched != timeline::no_time ? event.launched : event.start;
  const std::uint32_t device = processes_.device_of(event);
  intervals_.push({event.start, event.end, launched, event.launch, device, work,
                   work == copy_work && is_pageable(event.name.text())});
  periods_.count_work(processes_.process_of(device));
  grid_.cover(event.start, event.end);
}

// A device's gap is mostly its step's too, and is then looked into only once.
void DeviceSweep::find_gaps(const Interval& work, Sweep& device) {
  std::optional<Gap> in_period = periods_.add(work);
  const std::uint32_t process = processes_.process_of(work.device);
  if (!device.empty() && device.last() < work.start) {
    if (spans_a_pause(processes_.info().processes[process].later_cycles, device.last(),
                      work.start)) {
      device.skip_to(work.start);
    } else if (in_period && in_period->from == device.last()) {
      in_period->device = work.device;
    } else {
      Gap gap = Gap::before(work, device.last(), process);
      gap.device = work.device;
      idle_.add(gap);
    }
  }
  if (in_period) {
    idle_.add(*in_period);
  }
}

DeviceSweep::Result DeviceSweep::run(std::int64_t origin) {
  periods_.begin_sweep();
  throttle_.begin_sweep();
  const std::vector<timeline::Device>& devices = processes_.info().devices;
  std::vector<Sweep> sweeps(devices.size());
  std::vector<Utilisation> bins(devices.size());
  const auto binner = [&](std::uint32_t device) {
    return Binner{bins[device], grid_, throttle_.watches(device) ? &throttle_ : nullptr, device};
  };

  std::size_t charted = 0;
  for (intervals_.rewind(); const Interval* next = intervals_.peek(); intervals_.pop()) {
    if (sweeps[next->device].empty() && ++charted <= max_charted_devices) {
      bins[next->device] = grid_.empty_bins();
    }
    find_gaps(*next, sweeps[next->device]);
    sweeps[next->device].add(next->start, next->end, next->work, binner(next->device));
  }
  intervals_ = intervals_.empty_copy();
  Result result{.grid = grid_, .courses = periods_.finish([&](const Gap& gap) { idle_.add(gap); })};
  IdleFigures idle = idle_.finish(host_, processes_, origin, result.courses);
  for (std::uint32_t index = 0; index < devices.size(); ++index) {
    if (!sweeps[index].empty()) {
      const timeline::Device& device = devices[index];
      const Breakdown time = sweeps[index].finish(binner(index));
      result.devices.push_back({processes_.process_of(index), label_of(device), device.name,
                                device.index, time, std::move(bins[index]), sweeps[index].first(),
                                sweeps[index].last(), idle.devices[index]});
    }
  }
  throttle_.finish(result.courses, result.notices);
  result.gaps = std::move(idle.gaps);
  return result;
}

}  // namespace tracebay::analysis
