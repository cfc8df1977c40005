#include "core/trace/input/capture/layout.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <string>
#include <tuple>

#include "core/trace/timeline/number_space.hpp"

namespace tracebay::timeline {
namespace {

constexpr std::uint64_t max_tid = std::numeric_limits<std::uint32_t>::max();

bool is_placed(const capture::Track& track) { return (track.flags & TRACEBAY_TRACK_PLACED) != 0; }

// A stream that cannot be a tid is taken for a handle too.
bool is_handle(const capture::Track& track) {
  return (track.flags & TRACEBAY_TRACK_QUEUE_HANDLE) != 0 || track.stream > max_tid;
}

std::string extra_lane_name(const std::string& name, std::uint32_t lane) {
  return name + " (lane " + std::to_string(lane + 1) + ")";
}

}  // namespace

const capture::Track& Layout::track_of(const Row& row) const {
  return *catalog_.tracks.find(row.place);
}

capture::DeviceKey Layout::device_of(const Row& row) const {
  return *catalog_.device_ids.find(track_of(row).device);
}

std::uint64_t Layout::device_id(std::uint16_t source, std::uint64_t index) const {
  const auto found = device_ids_.find({source, static_cast<std::uint32_t>(index)});
  return index > max_tid || found == device_ids_.end() ? index
                                                       : static_cast<std::uint64_t>(found->second);
}

void Layout::finish(std::span<const std::uint32_t> lane_counts, Info& info) {
  for (std::size_t index = 0; index < rows_.size(); ++index) {
    rows_[index].tids.resize(lane_counts.empty() ? 1 : lane_counts[index]);
  }
  std::vector<Row*> tracks;
  for (Row& row : rows_) {
    if (row.on_device) {
      tracks.push_back(&row);
    }
  }
  // In order of declaration, so that the order in which records arrived does not matter.
  std::ranges::sort(tracks, {}, &Row::place);
  number_devices(tracks, info);
  number_streams(tracks);
  place_threads(info);
  place_tracks(std::move(tracks), info);
}

void Layout::number_devices(const std::vector<Row*>& tracks, Info& info) {
  std::set<std::uint16_t> busy_sources;
  for (const Row* row : tracks) {
    busy_sources.insert(device_of(*row).first);
  }
  NumberSpace pids(0);
  pids.claim(catalog_.pid);
  // Backends that did work have the first pick, and a device that can keep its index does.
  for (const bool busy : {true, false}) {
    std::vector<capture::DeviceKey> displaced;
    for (const auto& [key, device] : catalog_.devices) {
      if (busy_sources.contains(key.first) != busy) {
        continue;
      }
      if (pids.claim(key.second)) {
        device_ids_[key] = key.second;
      } else {
        displaced.push_back(key);
      }
    }
    for (const capture::DeviceKey& key : displaced) {
      device_ids_[key] = pids.claim_spare();
    }
  }
  for (const auto& [key, device] : catalog_.devices) {
    Device& described = info.devices.emplace_back(
        Device{device_ids_[key], key.second, key.first, device.name, device.label});
    for (const auto& [name, json] : device.properties) {
      described.properties.push_back({name, json});
    }
  }
  for (Row* row : tracks) {
    const capture::DeviceKey key = device_of(*row);
    row->pid = device_ids_[key];
    row->vendor_device = row->pid == key.second ? -1 : std::int64_t{key.second};
  }
}

void Layout::number_streams(const std::vector<Row*>& tracks) {
  std::map<std::uint16_t, NumberSpace> streams;
  const auto streams_of = [&](const Row& row) -> NumberSpace& {
    return streams.try_emplace(device_of(row).first, 1).first->second;
  };
  for (Row* row : tracks) {
    if (!is_handle(track_of(*row))) {
      row->stream = static_cast<std::int64_t>(track_of(*row).stream);
      streams_of(*row).claim(row->stream);
    }
  }
  std::map<std::pair<std::int64_t, std::uint64_t>, std::int64_t> queues;
  for (Row* row : tracks) {
    if (is_handle(track_of(*row))) {
      row->queue_handle = track_of(*row).stream;
      std::int64_t& stream = queues[{row->pid, row->queue_handle}];
      row->stream = stream = stream != 0 ? stream : streams_of(*row).claim_spare();
    }
  }
}

void Layout::place_tracks(std::vector<Row*> tracks, Info& info) {
  std::ranges::sort(tracks, {}, [&](const Row* row) {
    return std::tuple(!is_placed(track_of(*row)), row->place);
  });
  std::map<std::int64_t, NumberSpace> tids;
  const auto tids_of = [&](const Row& row) -> NumberSpace& {
    return tids.try_emplace(row.pid, first_spare_task_id).first->second;
  };
  for (Row* row : tracks) {
    const capture::Track& track = track_of(*row);
    row->tids[0] = tids_of(*row).claim_or_spare(is_placed(track) ? track.tid : row->stream);
  }
  for (Row* row : tracks) {
    const capture::Track& track = track_of(*row);
    const std::string name = track.name.value_or("Stream " + std::to_string(row->stream));
    const std::int64_t sort_index = is_placed(track) ? track.sort_index : row->stream;
    info.lanes.push_back({row->pid, row->tids.front(), name, sort_index});
    const std::uint32_t spares = is_placed(track) ? track.spare_tids : 0;
    for (std::uint32_t lane = 1; lane < row->tids.size(); ++lane) {
      const std::int64_t wanted = std::int64_t{track.tid} + lane;
      const bool spared = lane <= spares && wanted <= static_cast<std::int64_t>(max_tid);
      row->tids[lane] = spared ? tids_of(*row).claim_or_spare(wanted) : tids_of(*row).claim_spare();
      info.lanes.push_back({row->pid, row->tids[lane],
                            track.lane_name.value_or(extra_lane_name(name, lane)),
                            sort_index + std::min(lane, spares)});
    }
  }
}

void Layout::place_threads(Info& info) {
  NumberSpace tids(first_spare_task_id);
  for (const auto& [thread, row] : thread_rows_) {
    tids.claim(thread);
  }
  for (const auto& [thread, index] : thread_rows_) {
    Row& row = rows_[index];
    row.pid = catalog_.pid;
    std::string name =
        thread == detached_thread ? "ranges across threads" : "thread " + std::to_string(thread);
    const auto known = catalog_.thread_names.find(thread);
    if (known != catalog_.thread_names.end() && !known->second.value.empty()) {
      name += " (" + known->second.value + ")";
    }
    for (std::uint32_t lane = 0; lane < row.tids.size(); ++lane) {
      row.tids[lane] = lane == 0 ? thread : tids.claim_spare();
      info.lanes.push_back(
          lane == 0 ? Lane{row.pid, thread, name, thread}
                    : Lane{row.pid, row.tids[lane], extra_lane_name(name, lane), thread, thread});
    }
  }
}

}  // namespace tracebay::timeline
