#include "core/trace/timeline/merge.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "core/trace/timeline/categories.hpp"
#include "core/trace/timeline/number_space.hpp"

namespace tracebay::timeline {
namespace {

// An input, and how its numbers change.
struct MergedInput {
  std::unique_ptr<Timeline> timeline;
  std::uint32_t first_source = 0;
  std::uint64_t correlation_offset = 0;
  std::uint64_t external_offset = 0;
  std::uint64_t number_offset = 0;
  std::vector<std::uint32_t> processes;  // Their new indices.
  std::size_t earlier_processes = 0;
  bool follows_a_border = false;  // No process has events both before it and from it on.
  std::unordered_map<std::int64_t, std::int64_t> pids;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> tids;  // Only those that change.
  std::set<std::string, std::less<>> disputed_categories;  // Another input gives them another kind.
  std::vector<Symbol> symbols;  // By its own ids, if it has a table of its own.

  [[nodiscard]] std::int64_t pid(std::int64_t own) const {
    const auto found = pids.find(own);
    return found == pids.end() ? own : found->second;
  }
};

// Wraps, rather than turn an id into none.
void move_id(std::uint64_t& id, std::uint64_t offset) {
  if (id != 0) {
    id = std::max<std::uint64_t>(id + offset, 1);
  }
}

class Merged final : public Timeline {
public:
  explicit Merged(std::vector<std::unique_ptr<Timeline>> inputs) {
    for (std::unique_ptr<Timeline>& input : inputs) {
      parts_.push_back({std::move(input)});
    }
    number_processes();
    find_borders();
    number_devices();
    for (MergedInput& part : parts_) {
      add_info(part);
    }
    for (MergedInput& part : parts_) {
      for (const auto& [category, kind] : info_.categories) {
        if (implied_kind(category, part.timeline->info().categories) !=
            implied_kind(category, info_.categories)) {
          part.disputed_categories.insert(category);
        }
      }
    }
  }

  [[nodiscard]] const Info& info() const override { return info_; }
  Symbols& symbols() override {
    return parts_.empty() ? no_symbols_ : parts_.front().timeline->symbols();
  }

  void rewind() override {
    wanted_.reset();
    go_to(0);
  }

  void rewind_for(const std::set<std::size_t>& processes) override {
    wanted_ = processes;
    go_to(0);
  }

  bool next(Batch& batch) override {
    for (; current_ < parts_.size(); go_to(current_ + 1)) {
      MergedInput& part = parts_[current_];
      if (part.timeline->next(batch)) {
        const bool foreign = &part.timeline->symbols() != &symbols();
        for (Event& event : batch.events) {
          renumber(part, event);
          if (foreign) {
            adopt_symbols(part, event);
          }
        }
        batch.begins_other_processes = std::exchange(is_at_a_border_, false);
        batch.progress =
            (static_cast<double>(current_) + batch.progress) / static_cast<double>(parts_.size());
        return true;
      }
    }
    return false;
  }

private:
  void go_to(std::size_t part) {
    const auto is_wanted = [&](std::size_t process) { return wanted_->contains(process); };
    for (current_ = part; wanted_ && current_ < parts_.size() &&
                          std::ranges::none_of(parts_[current_].processes, is_wanted);) {
      ++current_;
    }
    if (current_ < parts_.size()) {
      parts_[current_].timeline->rewind();
      is_at_a_border_ = parts_[current_].follows_a_border;
    }
  }

  // Inputs that name the same process, one after the other in time, are cycles of that process.
  void number_processes() {
    struct Cycles {
      std::uint32_t process;
      std::map<std::int64_t, std::int64_t> ends;  // By start.
    };
    std::map<std::tuple<std::string, std::int64_t, std::string, std::optional<std::int64_t>>,
             Cycles>
        known;
    std::int64_t spare_pid = first_spare_task_id;
    for (MergedInput& part : parts_) {
      const Info& own = part.timeline->info();
      part.earlier_processes = info_.processes.size();
      for (const Process& process : own.processes) {
        auto index = static_cast<std::uint32_t>(info_.processes.size());
        Cycles& cycles =
            known
                .try_emplace({process.host, process.host_pid, process.program, process.rank},
                             Cycles{index})
                .first->second;
        const auto later = cycles.ends.upper_bound(own.end);
        if (process.host_pid < first_spare_task_id &&
            (later == cycles.ends.begin() || std::prev(later)->second < own.start)) {
          cycles.ends.emplace(own.start, own.end);
          index = cycles.process;
        }
        if (index == info_.processes.size()) {
          for (info_.processes.push_back(process); !pids_.claim(info_.processes.back().pid);) {
            info_.processes.back().pid = spare_pid++;
          }
        } else {
          std::ranges::copy(process.later_cycles,
                            std::back_inserter(info_.processes[index].later_cycles));
        }
        part.processes.push_back(index);
        part.pids[process.pid] = info_.processes[index].pid;
      }
    }
    for (const auto& [identity, cycles] : known) {
      std::vector<std::int64_t>& starts = info_.processes[cycles.process].later_cycles;
      for (const auto& [start, end] : cycles.ends) {
        if (start != cycles.ends.begin()->first) {
          starts.push_back(start);
        }
      }
      std::ranges::sort(starts);
    }
  }

  // Processes are numbered in the order in which they first occur.
  void find_borders() {
    std::uint32_t lowest_later = UINT32_MAX;
    for (std::size_t index = parts_.size(); index-- > 0;) {
      for (const std::uint32_t process : parts_[index].processes) {
        lowest_later = std::min(lowest_later, process);
      }
      parts_[index].follows_a_border = lowest_later >= parts_[index].earlier_processes;
    }
  }

  // Processes had the first pick. Devices that lose theirs get the lowest free number.
  void number_devices() {
    std::map<std::tuple<std::uint32_t, std::string, std::int64_t, int>, std::int64_t> known;
    for (MergedInput& part : parts_) {
      const Info& own = part.timeline->info();
      std::map<std::pair<std::uint32_t, std::int64_t>, int> uses;  // An import may repeat an index.
      for (const Device& device : own.devices) {
        const Source& source = own.sources[device.source];
        const auto [id, is_new] =
            known.try_emplace({part.processes[source.process], source.backend, device.index,
                               ++uses[{device.source, device.index}]});
        if (is_new) {
          id->second = part.pids.contains(device.id) ? part.pids[device.id]
                                                     : pids_.claim_or_spare(device.id);
        }
        part.pids.emplace(device.id, id->second);
      }
      for (const Lane& lane : own.lanes) {
        if (!part.pids.contains(lane.pid)) {
          part.pids[lane.pid] = pids_.claim_or_spare(lane.pid);
        }
      }
    }
  }

  // Cycles share their rows, but each numbers the extra lanes of threads for itself.
  void add_lane(MergedInput& part, Lane lane) {
    const std::pair own(lane.pid, lane.tid);
    for (lane.pid = part.pid(lane.pid);; ++lane.tid) {
      const auto [known, is_new] = lanes_.try_emplace({lane.pid, lane.tid}, lane.thread);
      if (is_new) {
        info_.lanes.push_back(lane);
      }
      if (is_new || (known->second == lane.thread && lane.tid == own.second)) {
        break;
      }
    }
    if (lane.tid != own.second) {
      part.tids[own] = lane.tid;
    }
  }

  void add_info(MergedInput& part) {
    const Info& own = part.timeline->info();
    const bool first = info_.sources.empty();
    info_.start = first ? own.start : std::min(info_.start, own.start);
    info_.end = first ? own.end : std::max(info_.end, own.end);
    part.first_source = static_cast<std::uint32_t>(info_.sources.size());
    part.correlation_offset = info_.max_correlation;
    part.external_offset = info_.max_external_id;
    info_.max_correlation += own.max_correlation;
    info_.max_external_id += own.max_external_id;

    part.number_offset = std::exchange(info_.max_number, info_.max_number + own.max_number);

    info_.has_stacks |= own.has_stacks;
    info_.files.insert(info_.files.end(), own.files.begin(), own.files.end());
    for (const Source& source : own.sources) {
      info_.sources.emplace_back(source).process = part.processes[source.process];
    }
    for (const Unfinished& work : own.unfinished) {
      info_.unfinished.emplace_back(work).source += part.first_source;
    }
    for (Device device : own.devices) {
      device.id = part.pid(device.id);
      device.source += part.first_source;
      const auto [known, is_new] = devices_.try_emplace(device.id, info_.devices.size());
      if (is_new) {
        info_.devices.push_back(device);
      } else if (info_.devices[known->second].label.empty()) {
        info_.devices[known->second].label = device.label;
      }
    }
    for (const Lane& lane : own.lanes) {
      add_lane(part, lane);
    }
    for (const Notice& notice : own.notices) {
      info_.notices.emplace_back(notice).source += part.first_source;
    }
    for (const Table& table : own.tables) {
      info_.tables.emplace_back(table).source += part.first_source;
    }
    info_.categories.insert(own.categories.begin(), own.categories.end());
    info_.units.insert(own.units.begin(), own.units.end());
    info_.damage.insert(info_.damage.end(), own.damage.begin(), own.damage.end());
    for (const Property& property : own.metadata) {
      add_metadata(property,
                   own.processes.empty() ? "another input" : owner(own.processes.front()));
    }
  }

  // The first input keeps a key. Another that disagrees gets "key (rank 1)".
  void add_metadata(Property property, const std::string& whose) {
    while (metadata_.contains(property.key) && metadata_[property.key] != property.json) {
      property.key += " (" + whose + ")";
    }
    if (metadata_.emplace(property.key, property.json).second) {
      info_.metadata.push_back(std::move(property));
    }
  }

  static void renumber(const MergedInput& part, Event& event) {
    event.source += part.first_source;
    event.states_kind |= part.disputed_categories.contains(event.category.text());
    const std::int64_t own_pid = event.pid;
    event.pid = part.pid(own_pid);
    if (const auto moved = part.tids.find({own_pid, event.tid}); moved != part.tids.end()) {
      event.tid = moved->second;
    }
    if (event.on_device()) {
      const std::int64_t device = event.device == own_pid ? event.pid : part.pid(event.device);
      if (device != event.device && event.vendor_device < 0) {
        event.vendor_device = event.device;
      }
      event.device = device;
    }
    for (Arg& arg : event.args) {
      const bool whole = arg.type == Type::integer || arg.type == Type::unsigned_integer;
      if (whole && names_device(arg.key.text())) {
        arg.value.i = part.pid(arg.value.i);
      }
    }
    if (part.correlation_offset != 0 && event.vendor_correlation == 0) {
      event.vendor_correlation = event.correlation;
    }
    move_id(event.correlation, part.correlation_offset);
    move_id(event.range_id, part.external_offset);
    move_id(event.external_id, part.external_offset);
    move_id(event.linked_range, part.external_offset);
    for (std::uint64_t* number : {&event.launch, &event.range, &event.op, &event.parent}) {
      move_id(*number, part.number_offset);
    }
  }

  void adopt_symbols(MergedInput& part, Event& event) {
    const auto adopt = [&](Symbol& symbol) {
      if (symbol.id() == 0) {
        return;
      }
      part.symbols.resize(std::max<std::size_t>(part.symbols.size(), symbol.id() + 1));
      Symbol& adopted = part.symbols[symbol.id()];
      if (adopted.text().empty()) {
        adopted = symbols().intern(symbol.text());
      }
      symbol = adopted;
    };
    adopt(event.category);
    adopt(event.name);
    for (Arg& arg : event.args) {
      adopt(arg.key);
    }
  }

  std::vector<MergedInput> parts_;
  std::size_t current_ = 0;
  bool is_at_a_border_ = false;
  std::optional<std::set<std::size_t>> wanted_;  // Processes.
  Info info_;
  NumberSpace pids_{0};
  std::map<std::int64_t, std::size_t> devices_;  // From ids to indices.
  std::map<std::pair<std::int64_t, std::int64_t>, std::optional<std::int64_t>>
      lanes_;  // To threads.
  std::map<std::string, std::string> metadata_;
  Symbols no_symbols_;
};

}  // namespace

std::unique_ptr<Timeline> merged(std::vector<std::unique_ptr<Timeline>> inputs) {
  if (inputs.size() == 1) {
    return std::move(inputs.front());
  }
  return std::make_unique<Merged>(std::move(inputs));
}

}  // namespace tracebay::timeline
