// The interface between inputs, stages and consumers. Failures throw tracebay::Error.
//
//   captures | Kineto JSON -> merged -> selected -> other stages -> writer | analysis
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "core/trace/timeline/event.hpp"
#include "core/trace/timeline/info.hpp"
#include "core/trace/timeline/symbols.hpp"

namespace tracebay::timeline {

// Told what share of a job is done, from 0 to 1. Calls may come from any thread, one at a time.
using Progress = std::function<void(double)>;

// Some events and the memory that they point to, so that threads can each work on their own.
class Batch {
public:
  std::vector<Event> events;
  double progress = 0;  // The share of the timeline that has been read, this batch included.
  // If set, no process of an earlier batch has an event in this one or a later one.
  bool begins_other_processes = false;

  // Whether an input should hand it over now: it still fits a core's cache.
  [[nodiscard]] bool full() const { return events.size() >= 1024 || allocated_ >= (1U << 20); }

  // Makes a launch with many arrows count for as much as its writer will make of it.
  void weigh(const Event& event) {
    allocated_ += event.flow == Flow::start ? event.arrow * sizeof(Event) : 0;
  }

  // Keeps the memory for the next filling.
  void clear();

  // These live until clear(), are aligned to 8 bytes, and are not initialised.
  char* allocate(std::size_t size) {
    size = (size + 7) & ~std::size_t{7};
    if (size > static_cast<std::size_t>(limit_ - free_)) {
      next_block(size);
    }
    allocated_ += size;
    free_ += size;
    return free_ - size;
  }
  std::span<Arg> allocate_args(std::size_t count) {
    return {reinterpret_cast<Arg*>(allocate(count * sizeof(Arg))), count};
  }

  std::string_view keep(std::string_view text);
  void add_arg(Event& event, const Arg& arg);

private:
  struct Block {
    std::unique_ptr<char[]> bytes;
    std::size_t size;
  };

  void next_block(std::size_t size);

  std::vector<Block> blocks_;
  std::size_t blocks_used_ = 0;
  std::size_t allocated_ = 0;
  char* free_ = nullptr;
  char* limit_ = nullptr;
};

// A stream of events that can be read again and again. Use it from one thread at a time.
class Timeline {
public:
  virtual ~Timeline() = default;

  // Complete from the moment the timeline is opened.
  [[nodiscard]] virtual const Info& info() const = 0;

  // The table that its events' symbols come from.
  virtual Symbols& symbols() = 0;

  // Goes to the first event. Call it before each reading, the first one too.
  virtual void rewind() = 0;

  // The same, for a reading that may lack the events of other processes, by the Info's index.
  virtual void rewind_for(const std::set<std::size_t>& /*processes*/) { rewind(); }

  // Replaces the batch with the next events, which may be none; false at the end, and from then
  // on. The order is the same at each reading, but is not that of time: see in_time_order.
  virtual bool next(Batch& batch) = 0;
};

// A base for a timeline that changes another, which must outlive it. It edits info_ when it is
// made, and each batch in its own next().
class Stage : public Timeline {
public:
  explicit Stage(Timeline& input) : input_(input), info_(input.info()) {}

  [[nodiscard]] const Info& info() const override { return info_; }
  Symbols& symbols() override { return input_.symbols(); }
  void rewind() override { input_.rewind(); }

protected:
  Timeline& input_;
  Info info_;
};

// Of a range whose items point to timelines, or give such a pointer through `timeline_of`.
template <typename Inputs, typename TimelineOf = std::identity>
std::vector<Process> processes_of(const Inputs& inputs, TimelineOf timeline_of = {}) {
  std::vector<Process> processes;
  for (const auto& input : inputs) {
    const std::vector<Process>& own = std::invoke(timeline_of, input)->info().processes;
    processes.insert(processes.end(), own.begin(), own.end());
  }
  return processes;
}

template <typename Visit>
void for_each_further_event(Timeline& timeline, Visit&& visit) {
  for (Batch batch; timeline.next(batch);) {
    for (const Event& event : batch.events) {
      visit(event);
    }
  }
}

template <typename Visit>
void for_each_event(Timeline& timeline, Visit&& visit) {
  timeline.rewind();
  for_each_further_event(timeline, visit);
}

}  // namespace tracebay::timeline
