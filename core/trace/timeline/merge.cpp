#include "core/trace/timeline/merge.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "core/trace/timeline/number_space.hpp"

namespace tracebay::timeline {
namespace {

// An input, and how its numbers change.
struct Part {
  std::unique_ptr<Timeline> timeline;
  std::uint32_t first_source = 0;
  std::uint64_t correlation_offset = 0;
  std::uint64_t external_offset = 0;
  std::unordered_map<std::int64_t, std::int64_t> pids;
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
    number_pids();
    for (Part& part : parts_) {
      add_info(part);
    }
  }

  [[nodiscard]] const Info& info() const override { return info_; }
  Symbols& symbols() override {
    return parts_.empty() ? no_symbols_ : parts_.front().timeline->symbols();
  }

  void rewind() override { go_to(0); }

  bool next(Batch& batch) override {
    for (; current_ < parts_.size(); go_to(current_ + 1)) {
      Part& part = parts_[current_];
      if (part.timeline->next(batch)) {
        const bool foreign = &part.timeline->symbols() != &symbols();
        for (Event& event : batch.events) {
          renumber(part, event);
          if (foreign) {
            adopt_symbols(part, event);
          }
        }
        batch.progress =
            (static_cast<double>(current_) + batch.progress) / static_cast<double>(parts_.size());
        return true;
      }
    }
    return false;
  }

private:
  void go_to(std::size_t part) {
    current_ = part;
    if (current_ < parts_.size()) {
      parts_[current_].timeline->rewind();
    }
  }

  // Processes have the first pick. Devices that lose theirs get the lowest free number.
  void number_pids() {
    NumberSpace pids(0);
    std::int64_t spare_process = first_spare_task_id;
    for (Part& part : parts_) {
      for (const Process& process : part.timeline->info().processes) {
        std::int64_t pid = process.pid;
        while (!pids.claim(pid)) {
          pid = spare_process++;
        }
        part.pids[process.pid] = pid;
      }
    }
    for (Part& part : parts_) {
      const auto add = [&](std::int64_t pid) {
        if (!part.pids.contains(pid)) {
          part.pids[pid] = pids.claim_or_spare(pid);
        }
      };
      for (const Device& device : part.timeline->info().devices) {
        add(device.id);
      }
      for (const Lane& lane : part.timeline->info().lanes) {
        add(lane.pid);
      }
    }
  }

  void add_info(Part& part) {
    const Info& own = part.timeline->info();
    const bool first = info_.processes.empty();
    info_.start = first ? own.start : std::min(info_.start, own.start);
    info_.end = first ? own.end : std::max(info_.end, own.end);
    part.first_source = static_cast<std::uint32_t>(info_.sources.size());
    part.correlation_offset = info_.max_correlation;
    part.external_offset = info_.max_external_id;
    info_.max_correlation += own.max_correlation;
    info_.max_external_id += own.max_external_id;

    const auto first_process = static_cast<std::uint32_t>(info_.processes.size());
    for (const Process& process : own.processes) {
      info_.processes.emplace_back(process).pid = part.pid(process.pid);
    }
    for (const Source& source : own.sources) {
      info_.sources.emplace_back(source).process += first_process;
    }
    for (const Device& device : own.devices) {
      info_.devices.emplace_back(device).id = part.pid(device.id);
      info_.devices.back().source += part.first_source;
    }
    for (const Lane& lane : own.lanes) {
      info_.lanes.emplace_back(lane).pid = part.pid(lane.pid);
    }
    for (const Notice& notice : own.notices) {
      info_.notices.emplace_back(notice).source += part.first_source;
    }
    for (const Table& table : own.tables) {
      info_.tables.emplace_back(table).source += part.first_source;
    }
    info_.categories.insert(own.categories.begin(), own.categories.end());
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

  static void renumber(const Part& part, Event& event) {
    event.source += part.first_source;
    const std::int64_t own_pid = event.pid;
    event.pid = part.pid(own_pid);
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
  }

  void adopt_symbols(Part& part, Event& event) {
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

  std::vector<Part> parts_;
  std::size_t current_ = 0;
  Info info_;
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
