#include "core/trace/input/kineto/rows.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/trace/input/kineto/foreign_rows.hpp"
#include "core/trace/timeline/number_space.hpp"

namespace tracebay::import {
namespace {

using timeline::Info;
using timeline::NumberSpace;

void check_limits(std::size_t count, std::string_view pid, std::string_view tid) {
  if (count > max_rows) {
    throw Error("the trace has more than the limit of " + std::to_string(max_rows) +
                " threads and streams");
  }
  if (std::max(pid.size(), tid.size()) > max_id_length) {
    throw Error("a pid or tid is longer than the limit of " + std::to_string(max_id_length) +
                " bytes");
  }
}

// Old traces write "stream 7".
std::optional<std::int64_t> tid_number(std::string_view tid) {
  constexpr std::string_view prefix = "stream ";
  return small_id(tid.starts_with(prefix) ? tid.substr(prefix.size()) : tid);
}

std::int64_t claim_or_spare(NumberSpace& numbers, std::optional<std::int64_t> wanted) {
  return wanted ? numbers.claim_or_spare(*wanted) : numbers.claim_spare();
}

class Placer {
public:
  Placer(const Rows& rows, const timeline::Process& origin, Info& info)
      : rows_(rows), origin_(origin), info_(info), placements_(rows.all().size()) {
    for (std::size_t index = 0; index < info.devices.size(); ++index) {
      unused_devices_.emplace(info.devices[index].id, index);
      pids_.claim(info.devices[index].id);
      // Kineto also lists idle devices, whose numbers a process may have.
      if (!info.sources.empty()) {
        device_pids_.insert(std::to_string(info.devices[index].id));
      }
    }
    for (std::uint32_t index = 0; index < info.sources.size(); ++index) {
      const std::int64_t pid = info.processes[info.sources[index].process].pid;
      sources_.emplace(std::to_string(pid), index);
      pids_.claim(pid);
    }
    declared_sources_ = info.sources.size();
    for (const timeline::Lane& lane : std::exchange(info.lanes, {})) {
      threads_[{std::to_string(lane.pid), std::to_string(lane.tid)}] =
          std::to_string(lane.thread.value_or(lane.tid));
    }
    for (const Row& row : rows.all()) {
      if (row.place != Place::either || foreign(row)) {
        (row.place != Place::thread ? device_pids_ : thread_pids_).insert(row.pid);
      }
    }
  }

  // Devices keep their numbers, so they come first, and a process gives way to them.
  std::vector<Placement> run() && {
    each_row([](const Row& row) { return row.device >= 0; }, &Placer::place_on_device);
    each_row([&](const Row& row) { return row.device < 0 && on_device(row); },
             &Placer::place_on_device);
    each_row([&](const Row& row) { return row.place == Place::thread && in_process(row); },
             &Placer::place_in_process);
    each_row([&](const Row& row) { return in_process(row); }, &Placer::place_in_process);
    if (info_.sources.empty()) {
      add_process("");
    }
    each_row([](const Row& /*row*/) { return true; }, &Placer::finish_row);
    return std::move(placements_);
  }

private:
  template <typename Wanted>
  void each_row(Wanted wanted, void (Placer::*place)(const Row&, Placement&)) {
    for (std::size_t index = 0; index < placements_.size(); ++index) {
      if (wanted(rows_.all()[index])) {
        (this->*place)(rows_.all()[index], placements_[index]);
      }
    }
  }

  [[nodiscard]] std::optional<ForeignRow> foreign(const Row& row) const {
    if (row.place != Place::either || declared_sources_ != 0) {
      return std::nullopt;
    }
    return foreign_device_row(rows_.find_title(row.pid, std::nullopt).name,
                              rows_.find_title(row.pid, row.tid).name);
  }

  [[nodiscard]] bool on_device(const Row& row) const {
    if (row.place != Place::either || thread_pids_.contains(row.pid)) {
      return row.place == Place::device;
    }
    return device_pids_.contains(row.pid);
  }

  // Kineto's own rows, with pids such as "Spans" and -1, are no processes. They join the first.
  [[nodiscard]] bool in_process(const Row& row) const {
    return !on_device(row) && (thread_pids_.contains(row.pid) || small_id(row.pid));
  }

  std::size_t add_device(const Row& row, std::int64_t index) {
    auto declared = unused_devices_.extract(index);
    if (!declared) {
      info_.devices.push_back({.id = pids_.claim_or_spare(index), .index = index});
    }
    const std::size_t position = declared ? declared.mapped() : info_.devices.size() - 1;
    timeline::Device& device = info_.devices[position];
    const RowTitle title = rows_.find_title(row.pid, std::nullopt);
    if (const std::optional<ForeignRow> known = foreign(row)) {
      device.index = known->device_index;
      device.label = title.name;
    } else if (device.label.empty()) {
      device.label = title.label;
    }
    return position;
  }

  void place_on_device(const Row& row, Placement& placement) {
    auto known =
        row.device < 0 ? devices_.lower_bound({row.pid, 0}) : devices_.find({row.pid, row.device});
    if (known == devices_.end() || known->first.first != row.pid) {
      const std::int64_t index = row.device >= 0 ? row.device : small_id(row.pid).value_or(0);
      known = devices_.emplace(std::pair(row.pid, index), add_device(row, index)).first;
    }
    placement.pid = placement.device = info_.devices[known->second].id;
    placement.kind = foreign(row).value_or(ForeignRow{}).kind;
    positions_[placement.device] = known->second;
    if (row.launcher) {
      launchers_.emplace(placement.device, *row.launcher);
    }
  }

  std::uint32_t add_process(const std::string& pid) {
    timeline::Process& process = info_.processes.emplace_back(origin_);
    process.pid = claim_or_spare(pids_, small_id(pid));
    process.host_pid = small_id(pid).value_or(process.pid);
    process.program = rows_.find_title(pid, std::nullopt).name;
    info_.sources.push_back({.backend = std::string(imported_backend),
                             .process = static_cast<std::uint32_t>(info_.processes.size() - 1)});
    return static_cast<std::uint32_t>(info_.sources.size() - 1);
  }

  void place_in_process(const Row& row, Placement& placement) {
    if (!sources_.contains(row.pid)) {
      sources_.emplace(row.pid, add_process(row.pid));
    }
    placement.source = sources_.at(row.pid);
  }

  void finish_row(const Row& row, Placement& placement) {
    if (placement.device >= 0) {
      timeline::Device& device = info_.devices[positions_.at(placement.device)];
      if (const auto launcher = launchers_.find(device.id);
          declared_sources_ == 0 && launcher != launchers_.end()) {
        device.source = placements_[launcher->second].source;
      }
      placement.source = device.source;
    } else {
      placement.pid = info_.processes[info_.sources[placement.source].process].pid;
    }
    if (placement.source >= declared_sources_) {
      info_.sources[placement.source].written += row.event_count;
    }
    const auto thread = threads_.find({row.pid, row.tid});
    const std::string& tid = thread != threads_.end() ? thread->second : row.tid;
    placement.lane = lane_of(row, tid, placement);
    placement.tid = info_.lanes[placement.lane].tid;
    placement.thread = placement.device >= 0 ? -1 : placement.tid;
    if (placement.device >= 0) {
      placement.stream = tid_number(tid).value_or(tid.empty() ? 0 : placement.tid);
    }
    if (row.pid != std::to_string(placement.pid)) {
      placement.original_pid = valid_utf8(row.pid);
    }
    if (tid != std::to_string(placement.tid)) {
      placement.original_tid = valid_utf8(tid);
    }
  }

  std::size_t lane_of(const Row& row, const std::string& own_tid, const Placement& placement) {
    const auto [known, added] =
        lanes_.try_emplace({placement.pid, row.pid, own_tid}, info_.lanes.size());
    if (added) {
      const bool guest = placement.device < 0 && !in_process(row);
      const auto number = guest ? std::nullopt : tid_number(own_tid);
      NumberSpace& tids =
          tids_.try_emplace(placement.pid, timeline::first_spare_task_id).first->second;
      const std::int64_t tid = claim_or_spare(tids, number);
      RowTitle title = rows_.find_title(row.pid, own_tid);
      if (title.name.empty()) {
        const std::string noun = placement.device >= 0 ? "stream " : "thread ";
        title.name = number ? noun + std::to_string(*number) : valid_utf8(own_tid);
      }
      info_.lanes.push_back({placement.pid, tid, title.name, title.sort_index.value_or(tid)});
    }
    return known->second;
  }

  const Rows& rows_;
  const timeline::Process& origin_;
  Info& info_;
  std::vector<Placement> placements_;
  std::size_t declared_sources_ = 0;
  std::set<std::string> device_pids_;
  std::set<std::string> thread_pids_;
  std::map<std::pair<std::string, std::string>, std::string> threads_;  // Of extra lanes.
  NumberSpace pids_{timeline::first_spare_task_id};
  std::map<std::int64_t, NumberSpace> tids_;
  std::map<std::string, std::uint32_t> sources_;
  // These three lead to positions in Info::devices: from an id, a pid and an index, and an id.
  std::map<std::int64_t, std::size_t> unused_devices_;
  std::map<std::pair<std::string, std::int64_t>, std::size_t> devices_;
  std::map<std::int64_t, std::size_t> positions_;
  std::map<std::int64_t, std::uint32_t> launchers_;
  std::map<std::tuple<std::int64_t, std::string_view, std::string_view>, std::size_t> lanes_;
};

}  // namespace

std::optional<std::int64_t> small_id(std::string_view text) {
  std::int32_t id = -1;
  const bool whole = std::from_chars(text.begin(), text.end(), id).ptr == text.end();
  return whole && id >= 0 ? std::optional<std::int64_t>(id) : std::nullopt;
}

std::uint32_t Rows::index_of(std::string_view pid, std::string_view tid, Place place,
                             std::int64_t device) {
  const std::array<std::int64_t, 2> numbers{device, std::ssize(pid) * 4 + static_cast<int>(place)};
  key_.assign(reinterpret_cast<const char*>(numbers.data()), sizeof(numbers)).append(pid) += tid;
  const auto [known, added] = indices_.try_emplace(key_, static_cast<std::uint32_t>(rows_.size()));
  if (added) {
    check_limits(indices_.size(), pid, tid);
    rows_.push_back({std::string(pid), std::string(tid), place, device});
  }
  return known->second;
}

RowTitle& Rows::title(std::string_view pid, std::optional<std::string_view> tid) {
  check_limits(titles_.size(), pid, tid.value_or(""));
  return titles_[TitleKey(pid, tid)];
}

RowTitle Rows::find_title(std::string_view pid, std::optional<std::string_view> tid) const {
  const auto known = titles_.find(TitleKey(pid, tid));
  return known != titles_.end() ? known->second : RowTitle{};
}

std::vector<Placement> place_rows(const Rows& rows, const timeline::Process& origin, Info& info) {
  return Placer(rows, origin, info).run();
}

}  // namespace tracebay::import
