#include "core/trace/input/capture/process_status.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/trace/input/capture/capture_file.hpp"

namespace tracebay::capture {
namespace {

using State = timeline::ProcessStatus::State;

State state_of(const CaptureFile& file) {
  const std::optional<Alive>& alive = file.catalog().alive;
  if (file.has_end()) {
    return State::ended;
  }
  return !alive || !alive->running ? State::dead : alive->paused ? State::paused : State::recording;
}

timeline::ProcessStatus status_of(const std::string& last_file, bool reads_chunks) {
  const CaptureFile file({last_file}, {.spill = std::make_shared<timeline::SpillFile>(),
                                       .skims = true,
                                       .reads_chunks = reads_chunks});
  const Catalog& catalog = file.catalog();
  timeline::ProcessStatus status{.process = {catalog.pid, catalog.pid, catalog.program,
                                             catalog.host, catalog.rank, catalog.world_size},
                                 .state = state_of(file),
                                 .last_seen = file.last_moment()};
  if (catalog.alive) {
    status.step = catalog.alive->step;
    status.unseen_threads = catalog.alive->unseen_threads;
  }
  for (const CatalogSource& source : catalog.sources) {
    status.dropped += timeline::total(source.losses);
  }
  std::map<std::uint32_t, timeline::ThreadStatus> threads;
  for (const InFlight& open : catalog.in_flight | std::views::reverse) {
    const std::int64_t since = file.clocks().to_unix(Clocks::host_ticks, open.since);
    const timeline::OpenSpan span{open.name, std::max<std::int64_t>(status.last_seen - since, 0)};
    if (open.is_work()) {
      status.streams.push_back({open.track, span});
    } else if (open.is_call()) {
      threads[open.thread].call = span;
    } else {
      threads[open.thread].ranges.push_back(span);
    }
  }
  std::ranges::sort(status.streams, {}, &timeline::StreamStatus::name);
  for (auto& [tid, thread] : threads) {
    const auto name = catalog.thread_names.find(tid);
    thread.tid = tid;
    thread.name = name != catalog.thread_names.end() ? name->second.value : "";
    status.threads.push_back(std::move(thread));
  }
  return status;
}

}  // namespace

timeline::ProcessStatus read_status(const std::string& last_file) {
  return status_of(last_file, /*reads_chunks=*/true);
}

timeline::ProcessStatus glance_at(const std::string& last_file) {
  return status_of(last_file, /*reads_chunks=*/false);
}

}  // namespace tracebay::capture
