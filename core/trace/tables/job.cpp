#include "core/trace/tables/job.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <set>
#include <utility>

#include "core/support/text.hpp"

namespace tracebay::tables {
namespace {

// The start by the hosts' own clocks, which does not depend on what the input was aligned with.
std::int64_t own_start(const timeline::Info& info) {
  std::int64_t offset = INT64_MIN;
  for (const timeline::Process& process : info.processes) {
    offset = std::max(offset, process.clock ? process.clock->offset_ns : 0);
  }
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(info.start) + offset);
}

// It has 53 bits, so that it survives the doubles of pandas and of JSON.
std::int64_t id_of(const timeline::Process& process, std::int64_t start) {
  const std::string identity =
      join({process.host, std::to_string(process.host_pid), process.program,
            std::to_string(process.rank.value_or(-1)), std::to_string(start)},
           "\n");
  return static_cast<std::int64_t>(XXH3_64bits(identity.data(), identity.size()) >> 11U);
}

}  // namespace

Job::Job(const std::vector<std::string>& paths, const import::InputOptions& options) {
  auto timelines = import::open_each_input(paths, options);
  inputs_ = std::vector<Input>(timelines.size());
  std::vector<timeline::Timeline*> all;
  std::set<std::int64_t> taken;
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    Input& input = inputs_[index];
    input.timeline = std::move(timelines[index]);
    all.push_back(input.timeline.get());
    const timeline::Info& info = input.timeline->info();
    const std::int64_t start = own_start(info);
    for (const timeline::Process& process : info.processes) {
      // Only files that name no process can look alike.
      std::int64_t id = id_of(process, start);
      while (!taken.insert(id).second) {
        ++id;
      }
      input.process_ids.push_back(id);
    }
    add_shards(index);
  }
  if (inputs_.empty()) {
    warnings_.push_back("there is no capture file in " + join(paths, ", ") +
                        ", so the tables are empty");
  }
  if (!options.part.everything()) {
    part_ = std::make_unique<ChosenPart>(std::move(all), options.part);
  }
  add_warnings();
}

void Job::add_shards(std::size_t input) {
  const std::vector<timeline::Process>& processes = inputs_[input].timeline->info().processes;
  std::set<std::optional<std::int64_t>> ranks;
  for (std::size_t index = 0; index < processes.size(); ++index) {
    const timeline::Process& process = processes[index];
    if (ranks.insert(process.rank).second) {
      std::array<char, 64> name{};
      std::snprintf(name.data(), name.size(), "%s%" PRId64 "-%014" PRIx64,
                    process.rank ? "rank" : "pid", process.rank.value_or(process.host_pid),
                    inputs_[input].process_ids[index]);
      shards_.push_back({input, process.rank, name.data()});
    }
  }
}

void Job::add_warnings() {
  for (const Input& input : inputs_) {
    const timeline::Info& info = input.timeline->info();
    // Those of an input with several processes say whose they are.
    const bool needs_owner = inputs_.size() > 1 && info.processes.size() == 1;
    for (const std::string& warning : timeline::warnings(info)) {
      warnings_.push_back(needs_owner ? concat(owner(info.processes.front()), ": ", warning)
                                      : warning);
    }
  }
  if (part_) {
    for (const timeline::Notice& notice : part_->notices()) {
      warnings_.push_back(notice.text);
    }
  }
}

std::string Job::describe_clocks() const {
  return timeline::describe_clocks(timeline::processes_of(inputs_, &Input::timeline));
}

void Job::read(const Shard& shard, const Visit& visit_all, const Visit& visit_chosen) {
  Input& input = inputs_[shard.input];
  const timeline::Info& info = input.timeline->info();
  const auto is_own = [&](const timeline::Event& event) {
    return shard.holds(info.processes[info.sources[event.source].process]);
  };
  const std::lock_guard lock(input.reading);
  timeline::for_each_event(*input.timeline, [&](const timeline::Event& event) {
    if (is_own(event)) {
      visit_all(event);
      if (!part_) {
        visit_chosen(event);
      }
    }
  });
  if (part_) {
    part_->read(shard.input, [&](const timeline::Event& event) {
      if (is_own(event)) {
        visit_chosen(event);
      }
    });
  }
}

}  // namespace tracebay::tables
