#include "core/trace/analysis/device_time.hpp"

#include <map>

#include "core/trace/analysis/text_table.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::size_t max_steps = 200'000;
constexpr std::size_t max_streams = 100'000;
constexpr std::int64_t utilisation_bins = 480;
constexpr std::size_t max_charted_devices = 1024;

void ignore_stretch(std::int64_t /*from*/, std::int64_t /*to*/, Work /*work*/) {}

std::string label_of(const timeline::Device& device) {
  return device.label.empty() ? "Device " + std::to_string(device.index) : device.label;
}

// Spreads stretches of work over the bins of one device.
struct Binner {
  Utilisation& bins;
  std::int64_t origin;
  std::int64_t width;

  void operator()(std::int64_t from, std::int64_t to, Work work) const {
    while (!bins.empty() && from < to) {
      const std::int64_t part = std::min(to - from, width - (from - origin) % width);
      bins[static_cast<std::size_t>((from - origin) / width)][work] += static_cast<double>(part);
      from += part;
    }
  }
};

}  // namespace

DeviceTimeTally::DeviceTimeTally(const ProcessIndex& processes)
    : processes_(processes), steps_(processes.info().processes.size()) {}

void DeviceTimeTally::add_work(const timeline::Event& event, Work work) {
  const std::int64_t launched = event.launched != timeline::no_time ? event.launched : event.start;
  const std::uint32_t device = processes_.device_of(event);
  intervals_.push({event.start, event.end, launched, device, work});
  first_ = std::min(first_, event.start);
  last_ = std::max(last_, event.end);
  if (work <= communication_work && streams_.size() < max_streams) {
    Stream& stream = streams_[{device, event.stream}];
    stream = {std::min(stream.first, event.start), std::max(stream.last, event.end), stream.total};
    add_to(stream.total, event.duration());
  }
}

void DeviceTimeTally::add_step(const timeline::Event& range, std::uint64_t number) {
  if (++step_count_ <= max_steps) {
    const std::uint32_t process = processes_.info().sources[range.source].process;
    steps_[process].push_back({number, range.start, range.end, {}});
  }
}

void DeviceTimeTally::add_to_step(const Interval& interval) {
  std::vector<OpenStep>& steps = steps_[processes_.process_of(interval.device)];
  const auto later = std::ranges::upper_bound(steps, interval.launched, {}, &OpenStep::start);
  if (later != steps.begin() && interval.launched < later[-1].end) {
    later[-1].sweep.add(interval.start, interval.end, interval.work, ignore_stretch);
  }
}

void DeviceTimeTally::finish(Summary& summary) {
  for (std::vector<OpenStep>& steps : steps_) {
    std::ranges::stable_sort(steps, {}, &OpenStep::start);
  }
  const std::vector<timeline::Device>& devices = processes_.info().devices;
  std::vector<Sweep> sweeps(devices.size());
  std::vector<Utilisation> bins(devices.size());
  const std::int64_t length = intervals_.empty() ? 1 : std::max<std::int64_t>(last_ - first_, 1);
  summary.first_bin = intervals_.empty() ? 0 : first_ - summary.origin;
  summary.bin_width = (length - 1) / utilisation_bins + 1;
  const auto binner = [&](std::size_t device) {
    return Binner{bins[device], first_, summary.bin_width};
  };

  std::size_t charted = 0;
  for (intervals_.rewind(); const Interval* next = intervals_.peek(); intervals_.pop()) {
    if (sweeps[next->device].empty() && ++charted <= max_charted_devices) {
      bins[next->device].resize(static_cast<std::size_t>((length - 1) / summary.bin_width + 1));
    }
    const std::vector<std::int64_t>& cycles =
        processes_.info().processes[processes_.process_of(next->device)].later_cycles;
    if (Sweep& sweep = sweeps[next->device]; !cycles.empty() && !sweep.empty()) {
      const auto cycle = std::ranges::upper_bound(cycles, sweep.last());
      if (cycle != cycles.end() && *cycle <= next->start) {
        sweep.skip_to(next->start);
      }
    }
    sweeps[next->device].add(next->start, next->end, next->work, binner(next->device));
    add_to_step(*next);
  }
  for (std::uint32_t index = 0; index < devices.size(); ++index) {
    if (!sweeps[index].empty()) {
      const timeline::Device& device = devices[index];
      const Breakdown time = sweeps[index].finish(binner(index));
      summary.devices.push_back({processes_.process_of(index), label_of(device), device.name,
                                 device.index, time, std::move(bins[index])});
    }
  }
  finish_steps(summary);
  note_overruns(summary);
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

// A host that runs ahead of its device begins a step while the one before is still at work. That
// wait belongs to the earlier step, so the later one starts when it ends.
void DeviceTimeTally::finish_steps(Summary& summary) {
  std::map<std::uint64_t, std::vector<ProcessStep>> by_number;
  for (std::size_t process = 0; process < steps_.size(); ++process) {
    std::int64_t previous_host_end = std::numeric_limits<std::int64_t>::max();
    std::int64_t previous_end = 0;
    for (OpenStep& step : std::exchange(steps_[process], {})) {
      std::int64_t start = step.start;
      std::int64_t end = step.end;
      if (previous_host_end <= start) {
        start = std::max(start, previous_end);
      }
      if (!step.sweep.empty()) {
        start = std::min(start, step.sweep.first());
        end = std::max(end, step.sweep.last());
      }
      Breakdown time = step.sweep.finish(ignore_stretch);
      time.span = std::max<std::int64_t>(end - start, 0);
      by_number[step.number].push_back({process, step.end - step.start, time});
      previous_host_end = step.end;
      previous_end = std::max(start, end);
    }
  }
  summary.steps.reserve(by_number.size());
  for (auto& [number, processes] : by_number) {
    summary.steps.push_back({number, std::move(processes)});
  }
  if (step_count_ > max_steps) {
    summary.notices.push_back("only the first " + count_text(max_steps) + " of " +
                              count_text(static_cast<std::int64_t>(step_count_)) +
                              " steps of all ranks are broken down");
  }
}

}  // namespace tracebay::analysis
