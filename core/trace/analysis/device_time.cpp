#include "core/trace/analysis/device_time.hpp"

#include <array>

#include "core/trace/analysis/text_table.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::size_t max_streams = 100'000;
constexpr std::int64_t utilisation_bins = 480;
constexpr std::size_t max_charted_devices = 1024;

// CUDA and ROCm say so. Intel calls such memory M.
bool is_pageable(std::string_view copy) {
  constexpr auto marks = std::to_array<std::string_view>({"Pageable", "Memcpy M2D", "Memcpy D2M"});
  return std::ranges::any_of(
      marks, [&](std::string_view mark) { return copy.find(mark) != std::string_view::npos; });
}

// Spreads stretches of work over the bins of one device.
struct Binner {
  Utilisation& bins;
  std::int64_t origin;
  std::int64_t width;
  ThrottleTally* throttle;  // Is told of them too, if it watches the device.
  std::uint32_t device;

  void operator()(std::int64_t from, std::int64_t to, Work work) const {
    if (throttle != nullptr) [[unlikely]] {
      throttle->add_busy(device, from, to);
    }
    while (!bins.empty() && from < to) {
      const std::int64_t part = std::min(to - from, width - (from - origin) % width);
      bins[static_cast<std::size_t>((from - origin) / width)][work] += static_cast<double>(part);
      from += part;
    }
  }
};

}  // namespace

void DeviceTimeTally::add_work(const timeline::Event& event, Work work) {
  const std::int64_t launched = event.launched != timeline::no_time ? event.launched : event.start;
  const std::uint32_t device = processes_.device_of(event);
  intervals_.push({event.start, event.end, launched, event.launch, device, work,
                   work == copy_work && is_pageable(event.name.text())});
  periods_.count_work(processes_.process_of(device));
  first_ = std::min(first_, event.start);
  last_ = std::max(last_, event.end);
  if (work <= communication_work && streams_.size() < max_streams) {
    Stream& stream = streams_[{device, event.stream}];
    stream = {std::min(stream.first, event.start), std::max(stream.last, event.end), stream.total};
    add_to(stream.total, event.duration());
  }
}

void DeviceTimeTally::add_step(const timeline::Event& range, std::uint64_t number) {
  periods_.add_step(range, number, host_.thread_of(range));
}

// A device's gap is mostly its step's too, and is then looked into only once.
void DeviceTimeTally::find_gaps(const Interval& work, Sweep& device) {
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

DeviceTimeTally::Outcome DeviceTimeTally::finish(Summary& summary) {
  periods_.begin_sweep();
  throttle_.begin_sweep();
  const std::vector<timeline::Device>& devices = processes_.info().devices;
  std::vector<Sweep> sweeps(devices.size());
  std::vector<Utilisation> bins(devices.size());
  const std::int64_t length = intervals_.empty() ? 1 : std::max<std::int64_t>(last_ - first_, 1);
  summary.first_bin = intervals_.empty() ? 0 : first_ - summary.origin;
  summary.bin_width = (length - 1) / utilisation_bins + 1;
  const auto binner = [&](std::uint32_t device) {
    return Binner{bins[device], first_, summary.bin_width,
                  throttle_.watches(device) ? &throttle_ : nullptr, device};
  };

  std::size_t charted = 0;
  for (intervals_.rewind(); const Interval* next = intervals_.peek(); intervals_.pop()) {
    if (sweeps[next->device].empty() && ++charted <= max_charted_devices) {
      bins[next->device].resize(static_cast<std::size_t>((length - 1) / summary.bin_width + 1));
    }
    find_gaps(*next, sweeps[next->device]);
    sweeps[next->device].add(next->start, next->end, next->work, binner(next->device));
  }
  intervals_ = intervals_.empty_copy();
  std::vector<Course> courses =
      periods_.finish([&](const Gap& gap) { idle_.add(gap); }, summary.notices);
  IdleFigures idle = idle_.finish(host_, processes_, summary.origin, courses);
  for (std::uint32_t index = 0; index < devices.size(); ++index) {
    if (!sweeps[index].empty()) {
      const timeline::Device& device = devices[index];
      const Breakdown time = sweeps[index].finish(binner(index));
      summary.devices.push_back({processes_.process_of(index), label_of(device), device.name,
                                 device.index, time, std::move(bins[index]), sweeps[index].first(),
                                 sweeps[index].last(), idle.devices[index]});
    }
  }
  throttle_.finish(courses, summary.notices);
  summary.gaps = std::move(idle.gaps);
  for (std::size_t process = 0; process < courses.size(); ++process) {
    if (!courses[process].periods.empty()) {
      summary.steady_states.push_back(steady_state_of(courses[process], process));
    }
  }
  note_overruns(summary);
  return {std::move(courses), std::move(idle.moments)};
}

// Kernels of one stream may overlap a little, as with CUDA's dependent launches.
void DeviceTimeTally::note_overruns(Summary& summary) const {
  const auto overruns = [](const auto& entry) {
    const Stream& stream = entry.second;
    return stream.total - stream.total / 100 > stream.last - stream.first;
  };
  if (const auto first = std::ranges::find_if(streams_, overruns); first != streams_.end()) {
    const auto& [key, stream] = *first;
    const std::int64_t more = std::ranges::count_if(streams_, overruns) - 1;
    summary.notices.push_back(
        "kernels overlap, so their totals count some time more than once: those of " +
        label_of(processes_.info().devices[key.first]) + ", stream " + std::to_string(key.second) +
        ", add up to " + time_text(stream.total) + " within " +
        time_text(stream.last - stream.first) +
        (more != 0 ? "; so do those of " + count_text(more) + " more" : ""));
  }
}

}  // namespace tracebay::analysis
