#include "core/trace/export/perfetto/tracks.hpp"

#include <algorithm>
#include <limits>

namespace tracebay::exporting::perfetto {
namespace {

using timeline::Event;

constexpr std::int64_t max_int32 = std::numeric_limits<std::int32_t>::max();

// Perfetto takes 0 for the idle task.
bool is_task_id(std::int64_t id) { return id > 0 && id <= max_int32; }

std::int32_t order_rank(std::int64_t index) {
  return static_cast<std::int32_t>(std::clamp(index, -max_int32, max_int32));
}

void describe_process(Message<Track>& track, const timeline::Info& info,
                      const timeline::Process& process) {
  Message<ProcessTrack> message(track, Track::process);
  message.add_int32(ProcessTrack::pid, static_cast<std::int32_t>(process.pid));
  message.add_string(ProcessTrack::name, title(info, process));
  if (!process.host.empty()) {
    message.add_string(ProcessTrack::labels, process.host);
  }
}

}  // namespace

Tracks::Tracks(const timeline::Info& info, Sequence& sequence) : info_(info), sequence_(sequence) {
  for (const timeline::Lane& lane : info.lanes) {
    named_rows_.emplace(RowKey{lane.pid, lane.tid}, &lane);
  }
}

template <typename Describe>
std::uint64_t Tracks::add(Describe describe) {
  std::string descriptor;
  Message<Track> track(descriptor);
  track.add_uint64(Track::uuid, ++last_uuid_);
  describe(track);
  sequence_.add_track(descriptor);
  return last_uuid_;
}

std::uint64_t Tracks::add_top_level(std::string_view name) {
  return add([&](Message<Track>& track) {
    track.add_string(Track::name, name.data(), name.size());
    track.add_enum(Track::child_ordering, explicit_order);
    track.add_enum(Track::sibling_merge_behavior, never_merge);
  });
}

const Tracks::Group& Tracks::group(std::int64_t pid) {
  Group& found = groups_[pid];
  if (found.uuid != 0) {
    return found;
  }
  const auto device = std::ranges::find(info_.devices, pid, &timeline::Device::id);
  const auto process = std::ranges::find(info_.processes, pid, &timeline::Process::pid);
  if (device != info_.devices.end()) {
    found.uuid = add_top_level(title(info_, *device));
  } else if (process == info_.processes.end()) {
    found.uuid = add_top_level("Process " + std::to_string(pid));
  } else if (!is_task_id(pid)) {
    found.uuid = add_top_level(title(info_, *process));
  } else {
    found.uuid = add([&](Message<Track>& track) { describe_process(track, info_, *process); });
    found.is_process = true;
  }
  return found;
}

std::uint64_t Tracks::add_lane(const Event& event, bool extra) {
  const Group& parent = group(event.pid);
  const auto named = named_rows_.find({event.pid, event.tid});
  const timeline::Lane row =
      named != named_rows_.end() ? *named->second : timeline::Lane{.sort_index = event.tid};
  return add([&](Message<Track>& track) {
    if (parent.is_process && !extra && event.thread == event.tid && is_task_id(event.tid)) {
      Message<ThreadTrack> thread(track, Track::thread);
      thread.add_int32(ThreadTrack::pid, static_cast<std::int32_t>(event.pid));
      thread.add_int32(ThreadTrack::tid, static_cast<std::int32_t>(event.tid));
      if (!row.name.empty()) {
        thread.add_string(ThreadTrack::name, row.name);
      }
      return;
    }
    const std::string unnamed =
        (event.on_device() ? "Row " : "Thread ") + std::to_string(event.tid);
    track.add_uint64(Track::parent_uuid, parent.uuid);
    track.add_string(Track::name, row.name.empty() ? unnamed : row.name);
    track.add_int32(Track::sibling_order_rank, order_rank(row.sort_index));
    track.add_enum(Track::sibling_merge_behavior, never_merge);
  });
}

std::uint64_t Tracks::place(const Event& event) {
  Row& row = rows_[{event.pid, event.tid}];
  const std::optional<std::uint32_t> lane = row.lanes.place(event.start, event.end);
  if (!lane) {
    return add_lane(event, true);
  }
  if (*lane == row.uuids.size()) {
    row.uuids.push_back(add_lane(event, *lane != 0));
  }
  return row.uuids[*lane];
}

std::uint64_t Tracks::counter(const Event& event, std::string_view series) {
  // The name that Perfetto gives the same series of a JSON trace.
  const std::string name = std::string(event.name.text()) + " " + std::string(series);
  std::uint64_t& uuid = counters_[{event.pid, name}];
  if (uuid == 0) {
    const std::uint64_t parent = group(event.pid).uuid;
    uuid = add([&](Message<Track>& track) {
      track.add_uint64(Track::parent_uuid, parent);
      track.add_string(Track::name, name);
      track.add_int32(Track::sibling_order_rank, order_rank(max_int32));
      track.add_message(Track::counter, "", 0);
    });
  }
  return uuid;
}

}  // namespace tracebay::exporting::perfetto
