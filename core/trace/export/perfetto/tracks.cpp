#include "core/trace/export/perfetto/tracks.hpp"

#include <algorithm>
#include <limits>

#include "core/trace/timeline/counters.hpp"

namespace tracebay::exporting::perfetto {
namespace {

using timeline::Event;

constexpr std::int64_t max_int32 = std::numeric_limits<std::int32_t>::max();

// Perfetto takes 0 for the idle task.
bool is_task_id(std::int64_t id) { return id > 0 && id <= max_int32; }

std::int32_t order_rank(std::int64_t index) {
  return static_cast<std::int32_t>(std::clamp(index, -max_int32, max_int32));
}

Message<Track> process_track(const timeline::Info& info, const timeline::Process& process) {
  Message<ProcessTrack> message;
  message.number(ProcessTrack::pid, process.pid).text(ProcessTrack::name, title(info, process));
  if (!process.host.empty()) {
    message.text(ProcessTrack::labels, process.host);
  }
  return Message<Track>().message(Track::process, message);
}

}  // namespace

Tracks::Tracks(const timeline::Info& info, PacketFile& file) : info_(info), file_(file) {
  for (const timeline::Lane& lane : info.lanes) {
    named_rows_.emplace(RowKey{lane.pid, lane.tid}, &lane);
  }
}

std::uint32_t Tracks::add(Message<Track> track) {
  track.number(Track::uuid, ++last_uuid_);
  file_.add(Message<Packet>().message(Packet::track_descriptor, track));
  return last_uuid_;
}

std::uint32_t Tracks::add_top_level(std::string_view name) {
  return add(Message<Track>()
                 .text(Track::name, name)
                 .number(Track::child_ordering, explicit_order)
                 .number(Track::sibling_merge_behavior, never_merge));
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
    found.uuid = add(process_track(info_, *process));
    found.is_process = true;
  }
  return found;
}

std::uint32_t Tracks::add_lane(const Row& row, bool extra) {
  const std::int64_t pid = row.key.first;
  const std::int64_t tid = row.key.second;
  const Group& parent = group(pid);
  const auto named = named_rows_.find(row.key);
  const timeline::Lane lane =
      named != named_rows_.end() ? *named->second : timeline::Lane{.sort_index = tid};
  if (parent.is_process && !extra && row.is_thread && is_task_id(tid)) {
    Message<ThreadTrack> thread;
    thread.number(ThreadTrack::pid, pid).number(ThreadTrack::tid, tid);
    if (!lane.name.empty()) {
      thread.text(ThreadTrack::name, lane.name);
    }
    return add(Message<Track>().message(Track::thread, thread));
  }
  const std::string unnamed = (row.on_device ? "Row " : "Thread ") + std::to_string(tid);
  return add(Message<Track>()
                 .number(Track::parent_uuid, parent.uuid)
                 .text(Track::name, lane.name.empty() ? unnamed : lane.name)
                 .number(Track::sibling_order_rank, order_rank(lane.sort_index))
                 .number(Track::sibling_merge_behavior, never_merge));
}

std::uint32_t Tracks::row_of(const Event& event) {
  const auto [known, is_new] = row_numbers_.try_emplace({event.pid, event.tid}, rows_.size());
  if (is_new) {
    rows_.push_back({known->first, event.on_device(), event.thread == event.tid});
  }
  return known->second;
}

std::uint32_t Tracks::place(std::uint32_t number, std::int64_t start, std::int64_t end) {
  Row& row = rows_[number];
  const std::optional<std::uint32_t> lane = row.lanes.place(start, end);
  if (!lane) {
    return add_lane(row, true);
  }
  if (*lane == row.uuids.size()) {
    row.uuids.push_back(add_lane(row, *lane != 0));
  }
  return row.uuids[*lane];
}

std::uint32_t Tracks::counter(const Event& event, std::string_view series) {
  // The name that Perfetto gives the same series of a JSON trace.
  const std::string name = std::string(event.name.text()) + " " + std::string(series);
  std::uint32_t& uuid = counters_[{event.pid, name}];
  if (uuid == 0) {
    Message<CounterTrack> counter;
    if (const std::string unit = timeline::unit_of(info_, event, series); !unit.empty()) {
      counter.text(CounterTrack::unit_name, unit);
    }
    uuid = add(Message<Track>()
                   .number(Track::parent_uuid, group(event.pid).uuid)
                   .text(Track::name, name)
                   .number(Track::sibling_order_rank, order_rank(max_int32))
                   .message(Track::counter, counter));
  }
  return uuid;
}

}  // namespace tracebay::exporting::perfetto
