#include "core/trace/input/kineto/imported_timeline.hpp"

#include <algorithm>
#include <charconv>

#include "core/trace/link/linker.hpp"
#include "core/trace/timeline/number_space.hpp"

namespace tracebay::import {
namespace {

using linking::Role;
using timeline::Arg;
using timeline::Event;
using timeline::Kind;
using timeline::Shape;

// Our own exports write these members of an event as arguments. Returns whether `arg` was one.
bool restore_member(const Arg& arg, Event& event) {
  const bool natural = arg.type == timeline::Type::unsigned_integer ||
                       (arg.type == timeline::Type::integer && arg.value.i >= 0);
  if (natural && arg.key == "operator id") {
    event.operator_id = arg.value.u;
  } else if (natural && arg.key == "vendor correlation") {
    event.vendor_correlation = arg.value.u;
  } else if (natural && arg.key == "vendor device" && arg.value.i >= 0) {
    event.vendor_device = arg.value.i;
  } else if (arg.key == "queue handle" && arg.length > 2 && arg.text().starts_with("0x")) {
    std::from_chars(arg.text().begin() + 2, arg.text().end(), event.queue_handle, 16);
    return event.queue_handle != 0;
  } else {
    return false;
  }
  return true;
}

void keep_original(std::string_view key, std::string_view id, timeline::Batch& batch,
                   Event& event) {
  if (!id.empty() && event.find(key) == nullptr) {
    batch.add_arg(event, Arg::string(timeline::Symbol(key), batch.keep(id)));
  }
}

Role role_of(const Event& event, bool is_launch) {
  if (event.is_operator()) {
    return Role::op;
  }
  if (event.is_range()) {
    return event.name.text().starts_with(timeline::step_prefix) ? Role::step : Role::range;
  }
  return event.correlation != 0 ? linking::role_of_call(event.kind, is_launch) : Role::other;
}

// In old Kineto files the External id of device work only repeats its correlation.
std::uint64_t owner_of(const Event& work, bool is_sure) {
  if (work.kind == Kind::range || (!is_sure && work.external_id == work.correlation)) {
    return 0;
  }
  return work.linked_range != 0 ? work.linked_range : work.external_id;
}

}  // namespace

ImportedTimeline::ImportedTimeline(Parts parts, const Linking& how)
    : parts_(std::move(parts)), links_(parts_.storage.spill) {
  link(how);
  add_extra_lanes();
  parts_.info.max_number = links_.max_number;
  parts_.info.max_external_id = std::max(parts_.info.max_external_id, links_.max_id);
  links_.shrink();
}

void ImportedTimeline::link(const Linking& how) {
  const timeline::Info& info = parts_.info;
  std::vector<linking::Row> rows(info.lanes.size());
  for (std::size_t index = 0; index < how.rows.size(); ++index) {
    const Placement& placement = parts_.placements[index];
    linking::Row& row = rows[placement.lane];
    row.process = info.sources[placement.source].process;
    row.later_cycles = info.processes[row.process].later_cycles;
    row.works_for_another |= how.rows[index].runs_autograd ||
                             timeline::is_autograd_thread(info.lanes[placement.lane].name);
  }
  linking::Linker linker({.needs_lanes = how.needs_lanes}, links_);
  parts_.store.for_each([&](const StoredEvent& stored, std::uint64_t ordinal) {
    const Event event = placed(stored);
    const auto row = static_cast<std::uint32_t>(parts_.placements[stored.row].lane);
    const auto domain = static_cast<std::uint16_t>(how.by_process ? rows[row].process : 0);
    if (event.on_device()) {
      const bool is_own = info.sources[event.source].backend != imported_backend;
      has_device_work_ |= event.is_work();
      linker.add(linking::Work{.correlation = event.correlation,
                               .start = event.start,
                               .end = event.end,
                               .ordinal = ordinal,
                               .owner = owner_of(event, is_own),
                               .row = row,
                               .domain = domain,
                               .kind = event.kind,
                               .is_slice = event.shape == Shape::slice,
                               .ends_flow = event.kind != Kind::range,
                               .owner_is_sure = is_own});
    } else if (event.shape == Shape::slice || event.correlation != 0) {
      const Role role = role_of(event, stored.is_launch);
      linker.add(linking::ThreadSlice{event.start, event.end, ordinal,
                                      role <= Role::op ? event.external_id : event.correlation, row,
                                      domain, role});
    }
  });
  linker.run(rows, /*renumber=*/false);
}

// Viewers drop slices that partly overlap on one row.
void ImportedTimeline::add_extra_lanes() {
  std::vector<timeline::Lane>& lanes = parts_.info.lanes;
  timeline::NumberSpace spare_tids(timeline::first_spare_task_id);
  for (const timeline::Lane& lane : lanes) {
    spare_tids.claim(lane.tid);
    tids_.push_back({lane.tid});
  }
  for (const Placement& placement : parts_.placements) {
    std::vector<std::int64_t>& tids = tids_[placement.lane];
    while (tids.size() < links_.lane_counts[placement.lane] && lanes.size() < 2 * max_rows) {
      timeline::Lane extra = lanes[placement.lane];
      extra.thread = placement.device < 0 ? std::optional(extra.tid) : std::nullopt;
      extra.tid = tids.emplace_back(spare_tids.claim_spare());
      extra.name += " (lane " + std::to_string(tids.size()) + ")";
      lanes.push_back(std::move(extra));
    }
  }
}

Kind ImportedTimeline::kernel_kind(timeline::Symbol name) {
  kernel_kinds_.resize(std::max<std::size_t>(kernel_kinds_.size(), name.id() + 1));
  Kind& known = kernel_kinds_[name.id()];
  return known = known == Kind::other || name.id() == 0
                     ? parts_.storage.kernel_kinds->of(name.text())
                     : known;
}

Event ImportedTimeline::placed(const StoredEvent& stored) {
  const Placement& placement = parts_.placements[stored.row];
  Event event{.kind = stored.kind,
              .shape = stored.shape,
              .source = placement.source,
              .states_kind = stored.states_kind,
              .has_members = stored.has_members,
              .category = stored.category,
              .name = stored.name,
              .start = parts_.base_time + stored.start,
              .end = parts_.base_time + stored.end,
              .pid = placement.pid,
              .tid = placement.tid,
              .thread = placement.thread,
              .device = placement.device,
              .stream = stored.stream >= 0 ? stored.stream : placement.stream,
              .correlation = stored.correlation,
              .external_id = stored.external_id,
              .linked_range = stored.linked_range};
  if (placement.kind != Kind::other && event.shape == Shape::slice && event.category == "") {
    event.kind = placement.kind;
    event.states_kind = true;
  }
  if (event.kind == Kind::kernel && event.on_device()) {
    event.kind = kernel_kind(event.name);
  }
  return event;
}

void ImportedTimeline::rewind() {
  next_block_ = 0;
  next_ordinal_ = 0;
}

bool ImportedTimeline::next(timeline::Batch& batch) {
  batch.clear();
  if (next_block_ == parts_.store.block_count()) {
    links_.shrink();
    return false;
  }
  if (next_block_ == 0) {
    links_.rewind();
  }
  parts_.store.read_block(
      next_block_++, batch, [&](const StoredEvent& stored, std::span<Arg> args) {
        Event& event = batch.events.emplace_back(placed(stored));
        const Placement& placement = parts_.placements[stored.row];
        const std::vector<std::int64_t>& tids = tids_[placement.lane];
        const std::uint32_t lane = links_.lane_of(next_ordinal_);
        event.tid = tids[lane < tids.size() ? lane : 0];
        event.args = args;
        if (event.shape != Shape::counter) {
          const auto restored = [&](const Arg& arg) { return restore_member(arg, event); };
          event.args = {args.begin(), std::remove_if(args.begin(), args.end(), restored)};
          keep_original("original pid", placement.original_pid, batch, event);
          keep_original("original tid", placement.original_tid, batch, event);
          if (event.tid != placement.tid) {
            keep_original("original tid", std::to_string(placement.tid), batch, event);
          }
        }
        event.range_id = event.is_range() ? event.external_id : 0;
        links_.apply(next_ordinal_++, event);
      });
  batch.progress =
      static_cast<double>(next_block_) / static_cast<double>(parts_.store.block_count());
  return true;
}

}  // namespace tracebay::import
