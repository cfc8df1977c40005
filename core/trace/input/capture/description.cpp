#include "core/trace/input/capture/description.hpp"

#include <algorithm>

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
                .dropped = stated.losses,
                .clock_error_ns = counts.clock_error};
  if (file.has_end()) {
    const std::vector<std::uint64_t>& written = file.catalog().end.value->written;
    if (index < written.size() && written[index] > counts.records) {
      source.dropped["missing from the capture file"] += written[index] - counts.records;
    }
  }
  return source;
}

bool has_attached(const Source& source) { return source.state == TRACEBAY_OK; }

}  // namespace

Info describe_capture(const capture::CaptureFile& file,
                      const std::optional<SessionWindow>& window) {
  const capture::Catalog& catalog = file.catalog();
  Info info{.start = file.started(), .end = file.stopped(), .files = {file.path()}};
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
  if (!file.has_end() && !window) {
    info.notices.push_back(
        {0,
         "the capture has no end: its process was killed, left through exec or "
         "_exit, or still runs; open ranges and what a vendor still held are "
         "missing",
         std::ranges::any_of(info.sources.begin() + 1, info.sources.end(), has_attached)});
  }
  for (std::size_t index = 0; index < info.sources.size(); ++index) {
    // A backend that holds nothing back may record while it is armed, and loses nothing above.
    if (info.sources[index].state == TRACEBAY_ARMED && file.counts()[index].records != 0) {
      info.sources[index].state = TRACEBAY_OK;
    }
    info.has_stacks |= file.counts()[index].stacks != 0;
  }
  if (file.clocks().wall_clock_stepped()) {
    info.notices.push_back({0,
                            "the wall clock was stepped while recording; times go on evenly from "
                            "the start"});
  }
  for (const capture::Damage& damage : file.damage()) {
    info.damage.push_back({file.path(), damage.offset, damage.cause});
  }
  return info;
}

}  // namespace tracebay::timeline
