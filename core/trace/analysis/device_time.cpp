#include "core/trace/analysis/device_time.hpp"

#include <utility>

#include "core/support/parallel.hpp"
#include "core/trace/analysis/text_table.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::size_t max_streams = 100'000;
// The ranks share them equally, so that each can be compared with the others.
constexpr std::int64_t max_steps = 200'000;
constexpr std::int64_t min_steps_of_a_rank = 10;
// A sweep of this many stays in memory. Setting one up costs something for each process.
constexpr std::int64_t records_in_sweep = 60'000;
constexpr std::int64_t records_for_each_process = 50;
// The reading feeds no more than this.
constexpr std::size_t max_running_sweeps = 8;

}  // namespace

DeviceTimeTally::DeviceTimeTally(const ProcessIndex& processes, std::int64_t origin)
    : processes_(processes), origin_(origin), sweep_(std::make_unique<DeviceSweep>(processes)) {
  const std::vector<timeline::Process>& all = processes.info().processes;
  const std::int64_t ranks = std::ranges::count_if(
      all, [](const timeline::Process& process) { return process.rank.has_value(); });
  steps_left_.assign(all.size(),
                     std::max(max_steps / std::max<std::int64_t>(ranks, 1), min_steps_of_a_rank));
  whole_.courses.resize(all.size());
}

void DeviceTimeTally::add_work(const timeline::Event& event, Work work) {
  sweep_->add_work(event, work);
  if (work <= communication_work && streams_.size() < max_streams) {
    Stream& stream = streams_[{processes_.device_of(event), event.stream}];
    stream = {std::min(stream.first, event.start), std::max(stream.last, event.end), stream.total};
    add_to(stream.total, event.duration());
  }
}

void DeviceTimeTally::add_step(const timeline::Event& range, std::uint64_t number) {
  ++step_count_;
  if (kept_steps_ < max_steps && steps_left_[processes_.process_of(range)]-- > 0) {
    ++kept_steps_;
    sweep_->add_step(range, number);
  }
}

void DeviceTimeTally::settle(std::int64_t records) {
  if (records - settled_records_ <
      std::max(records_in_sweep, records_for_each_process * std::ssize(steps_left_))) {
    return;
  }
  settled_records_ = records;
  collect_until(std::min(usable_cores(), max_running_sweeps) - 1);
  running_.push_back(std::async(
      [sweep = std::exchange(sweep_, std::make_unique<DeviceSweep>(processes_)),
       origin = origin_]() mutable { return std::exchange(sweep, nullptr)->run(origin); }));
}

void DeviceTimeTally::collect_until(std::size_t still_running) {
  for (; running_.size() > still_running; running_.pop_front()) {
    collect(running_.front().get());
  }
}

void DeviceTimeTally::collect(DeviceSweep::Result result) {
  for (DeviceFigures& device : result.devices) {
    if (whole_.devices.size() >= max_charted_devices) {
      device.utilisation = Utilisation();
    }
    whole_.devices.push_back(std::move(device));
    grids_.push_back(result.grid);
  }
  whole_.grid.cover(result.grid.first, result.grid.last);
  for (std::size_t process = 0; process < result.courses.size(); ++process) {
    if (!result.courses[process].periods.empty()) {
      whole_.courses[process] = std::move(result.courses[process]);
    }
  }
  keep_longest(whole_.gaps, std::move(result.gaps));
  std::ranges::move(result.notices, std::back_inserter(whole_.notices));
}

DeviceTimeTally::Outcome DeviceTimeTally::finish(Summary& summary) {
  DeviceSweep::Result last = std::exchange(sweep_, nullptr)->run(origin_);
  collect_until(0);
  collect(std::move(last));

  summary.first_bin = whole_.devices.empty() ? 0 : whole_.grid.first - origin_;
  summary.bin_width = whole_.grid.width();
  summary.devices = std::move(whole_.devices);
  for (std::size_t index = 0; index < grids_.size(); ++index) {
    DeviceFigures& device = summary.devices[index];
    if (!device.utilisation.empty() && grids_[index] != whole_.grid) {
      device.utilisation = whole_.grid.adopt(device, grids_[index]);
    }
  }
  Outcome outcome{std::move(whole_.courses)};
  for (PlacedGap& placed : whole_.gaps) {
    summary.gaps.push_back(std::move(placed.gap));
    outcome.gap_moments.push_back(placed.moment);
  }
  for (std::size_t process = 0; process < outcome.courses.size(); ++process) {
    if (!outcome.courses[process].periods.empty()) {
      summary.steady_states.push_back(steady_state_of(outcome.courses[process], process));
    }
  }
  if (step_count_ > kept_steps_) {
    summary.notices.push_back("only the first " + count_text(kept_steps_) + " of " +
                              count_text(step_count_) + " steps of all ranks are broken down");
  }
  std::ranges::move(whole_.notices, std::back_inserter(summary.notices));
  note_overruns(summary);
  return outcome;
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
