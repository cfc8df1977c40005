#include "core/trace/input/capture/description.hpp"

#include <algorithm>

#include "core/support/text.hpp"
#include "core/trace/input/capture/records.hpp"

namespace tracebay::timeline {
namespace {

Source describe_source(const capture::CaptureFile& file, std::size_t index) {
  const capture::CatalogSource& stated = file.catalog().sources[index];
  const capture::SourceCounts& counts = file.counts()[index];
  const bool active = index == 0 || counts.records != 0;
  Source source{.backend = stated.name,
                .version = stated.version,
                .state = stated.state.value.status.value_or(active ? TRACEBAY_OK : TRACEBAY_ARMED),
                .reason = stated.state.value.reason,
                .aged_out = counts.aged_out,
                .dropped = stated.losses,
                .clock_error_ns = counts.clock_error};
  if (counts.missing != 0) {
    source.dropped["missing from the capture file"] += counts.missing;
  }
  return source;
}

bool has_attached(const Source& source) { return source.state == TRACEBAY_OK; }

// A cycle starts in the middle of the pause before it: work that was launched earlier may run on
// into the pause, and work that began in it may end after it.
void describe_pauses(const capture::CaptureFile& file, Info& info) {
  bool has_gaps = file.has_aged();
  for (const auto& [from, to] : file.catalog().pauses) {
    if (to > from) {
      info.processes.front().later_cycles.push_back(
          file.clocks().to_unix(TRACEBAY_CLOCK_MONOTONIC, from + (to - from) / 2));
      has_gaps = true;
    }
  }
  std::ranges::sort(info.processes.front().later_cycles);
  if (has_gaps && std::ranges::any_of(file.catalog().schemas, [](const auto& item) {
        return item.second.has_running_total;
      })) {
    info.notices.push_back({0,
                            "running totals, such as memory in use, count only the changes that "
                            "the capture holds"});
  }
}

void describe_ending(const capture::CaptureFile& file, Info& info) {
  const capture::Catalog& catalog = file.catalog();
  for (const capture::InFlight& open : catalog.in_flight) {
    if (open.is_work()) {
      info.unfinished.push_back(
          {0, open.name, open.track,
           std::clamp(file.clocks().to_unix(capture::Clocks::host_ticks, open.since),
                      std::int64_t{0}, capture::time_limit)});
    }
  }
  if (file.has_end() || (catalog.alive && catalog.alive->running)) {
    return;
  }
  info.notices.push_back(
      {0,
       catalog.alive ? "the capture has no end: its process was killed, or left through exec or "
                       "_exit; what a vendor still held is missing"
                     : "the capture has no end: its process was killed, left through exec or "
                       "_exit, or still runs; open ranges and what a vendor still held are missing",
       std::ranges::any_of(info.sources.begin() + 1, info.sources.end(), has_attached)});
}

}  // namespace

Info describe_capture(const capture::CaptureFile& file,
                      const std::optional<SessionWindow>& window) {
  const capture::Catalog& catalog = file.catalog();
  Info info{.start = file.kept_from(), .end = file.stopped(), .files = file.paths()};
  if (window) {
    info.start = file.clocks().to_unix(TRACEBAY_CLOCK_MONOTONIC, window->from);
    info.end = file.clocks().to_unix(TRACEBAY_CLOCK_MONOTONIC, std::max(window->from, window->to));
  }
  info.processes.push_back({catalog.pid, catalog.pid, catalog.program, catalog.host, catalog.rank,
                            catalog.world_size, file.path()});
  for (std::size_t index = 0; index < catalog.sources.size(); ++index) {
    info.sources.push_back(describe_source(file, index));
  }
  for (const auto& [id, schema] : catalog.schemas) {
    if (schema.shape != TRACEBAY_SHAPE_ROW) {
      info.categories.emplace(schema.category, kind_of(schema.kind));
    }
  }
  for (const auto& [key, json] : catalog.metadata) {
    info.metadata.push_back({key, json.value});
  }
  for (const auto& [source, text] : catalog.notices) {
    info.notices.push_back({source, text});
  }
  describe_pauses(file, info);
  if (!window) {
    describe_ending(file, info);
  }
  for (std::size_t index = 0; index < info.sources.size(); ++index) {
    // A backend that holds nothing back may record while it is armed, and loses nothing above.
    if (info.sources[index].state == TRACEBAY_ARMED && file.counts()[index].records != 0) {
      info.sources[index].state = TRACEBAY_OK;
    }
    info.has_stacks |= file.counts()[index].stacks != 0;
    if (const Source& source = info.sources[index]; source.has_unsure_clock()) {
      info.notices.push_back(
          {static_cast<std::uint32_t>(index),
           concat("its times may be off by ",
                  std::to_string(*source.clock_error_ns / 1'000'000 + 1),
                  " ms: its clock was read too slowly, jumped, or wraps without saying so")});
    }
  }
  if (file.clocks().wall_clock_stepped()) {
    info.notices.push_back({0,
                            "the wall clock was stepped while recording; times go on evenly from "
                            "the start"});
  }
  return info;
}

}  // namespace tracebay::timeline
