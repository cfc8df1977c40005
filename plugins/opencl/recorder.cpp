#include "recorder.hpp"

#include <algorithm>
#include <ctime>
#include <limits>
#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/settling.hpp>

namespace tracebay::opencl {
namespace {

constexpr std::size_t max_pending = 65536;  // About 15 MB.
constexpr std::uint64_t collect_interval = 256;
constexpr std::uint64_t stall_ns = 200'000'000;
constexpr std::uint64_t longest_flush_ns = 2'000'000'000;
// How many unfinished commands of an out-of-order queue the program's own threads look past.
constexpr std::size_t short_lookahead = 16;

std::uint64_t now() { return sdk::now_ns(CLOCK_MONOTONIC_RAW); }

std::optional<DeviceTimes> times_of(cl_event event) {
  const auto read = [&](cl_profiling_info name, std::uint64_t& time) {
    return next.clGetEventProfilingInfo(event, name, sizeof time, &time, nullptr) == CL_SUCCESS;
  };
  DeviceTimes times;
  read(CL_PROFILING_COMMAND_QUEUED, times.queued);
  return read(CL_PROFILING_COMMAND_START, times.run.start) &&
                 read(CL_PROFILING_COMMAND_END, times.run.end)
             ? std::optional(times)
             : std::nullopt;
}

struct Generation {
  Recorder recorder;
  const Generation* parents = nullptr;  // Keeps them reachable, for leak checkers.
};

Generation*& current() {
  static auto* generation = new Generation;
  return generation;
}

}  // namespace

Recorder& recorder() { return current()->recorder; }

void replace_recorder() { current() = new Generation{.parents = current()}; }

void Recorder::arm(const sdk::Sink& sink, const sdk::Flight& flight) {
  std::uint64_t kinds = 0;
  for (const std::uint32_t kind : {TRACEBAY_KIND_KERNEL, TRACEBAY_KIND_COPY, TRACEBAY_KIND_FILL}) {
    kinds |= sink.wants(kind) ? TRACEBAY_KIND_BIT(kind) : 0;
  }
  const std::scoped_lock lock(mutex_);
  sink_ = sink;
  flight_ = new KeptFlight{flight, flight_};
  kinds_ = kinds;
  device_is_stalled_ = has_named_failure_ = false;
  ticket_ = ++last_ticket_;
}

void Recorder::set_paused(bool paused) {
  const std::scoped_lock lock(mutex_);
  ticket_ = paused ? 0 : last_ticket_;
}

void Recorder::attach() {
  if (ticket() == 0) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (sink_ && !records_) {
    sink_->set_state(TRACEBAY_OK);
    records_.emplace(*sink_);
  }
}

template <typename Body>
void Recorder::if_in_chain(Body body) {
  host_is_in_chain_ = true;
  if (!has_left_chain_) {
    body();  // If it throws, leave_chain merely waits its longest.
  }
  host_is_in_chain_ = false;
}

// Once the host has settled for the exit, the drivers' exit handlers may have run. And then this
// may be a signal handler, which must take no lock.
void Recorder::leave_chain() {
  if (has_left_chain_.exchange(true)) {
    return;
  }
  sdk::poll_for(longest_flush_ns, [&] { return !host_is_in_chain_; });
  if (!is_exiting_) {
    collect(Depth::all);
  }
}

void Recorder::flush() {
  if_in_chain([&] {
    release_abandoned();
    collect(Depth::all);
  });
}

void Recorder::settle(const tracebay_settle_request& request) {
  if ((request.flags & TRACEBAY_SETTLE_AT_EXIT) != 0) {
    is_exiting_ = true;
  }
  if (sdk::is_for_stop(request)) {
    const std::scoped_lock lock(mutex_);
    ticket_ = 0;
  }
  const std::uint64_t newest = last_correlation_;
  if_in_chain([&] { submit_pending(); });
  sdk::poll_for(request.timeout_ns, [&] {
    if_in_chain([&] { collect(Depth::all); });
    return has_left_chain_ || !has_pending(newest);
  });
}

// A driver may hold commands back until their queue is flushed. Each event keeps its queue alive.
void Recorder::submit_pending() {
  for (Key position{0, 0}; const auto pending = pending_after(position);
       position.second = std::numeric_limits<std::uint64_t>::max()) {
    next.clFlush(reinterpret_cast<cl_command_queue>(position.first));
  }
}

bool Recorder::has_pending(std::uint64_t up_to_correlation) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(
      pending_, [&](const auto& entry) { return entry.first.second <= up_to_correlation; });
}

void Recorder::stop() {
  const std::scoped_lock lock(mutex_);
  ticket_ = 0;
  if (!pending_.empty()) {
    sink_->report_loss("command unfinished at stop", pending_.size());
    abandoned_.merge(pending_);
    has_abandoned_ = true;
  }
  pending_count_ = 0;
  mappings_.clear();
  records_.reset();
  sink_.reset();
}

void Recorder::release_abandoned() {
  if (has_abandoned_ && !has_inherited_queues()) {
    PendingCommands released;  // After the lock is given up.
    const std::scoped_lock lock(mutex_);
    released.swap(abandoned_);
    has_abandoned_ = false;
  }
}

bool Recorder::holds(cl_event event) {
  release_abandoned();
  if (pending_count_ == 0) {
    return false;
  }
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(pending_,
                             [&](const auto& entry) { return entry.second->event.get() == event; });
}

void Recorder::report_loss(const char* reason) {
  const std::scoped_lock lock(mutex_);
  if (sink_) {
    sink_->report_loss(reason);
  }
}

void Recorder::add_call(Ticket ticket, const Call& call) {
  const std::scoped_lock lock(mutex_);
  if (ticket == ticket_ && records_) {
    records_->emit(call, ++last_correlation_, false);
  }
}

void Recorder::add_command(Ticket ticket, const Call& call, cl_command_queue handle,
                           std::uint32_t kind, Work work, Event event) {
  const Queue* queue = find_queue(handle);
  if (queue == nullptr) {
    attach();
  }
  wait_for_room(handle);
  const auto pending =
      std::make_shared<Pending>(Pending{std::move(event), queue != nullptr && queue->out_of_order});
  bool is_time_to_collect = work.blocking;
  {
    const std::scoped_lock lock(mutex_);
    if (ticket != ticket_ || !records_) {
      return;
    }
    const std::uint64_t correlation = ++last_correlation_;
    is_time_to_collect |= ++command_count_ % collect_interval == 0;
    records_->emit(call, correlation, true);
    follow_mapping(work);
    if (queue == nullptr) {
      sink_->report_loss("queue made by an extension");
    } else if (pending_.size() >= max_pending) {
      sink_->report_loss("too many unfinished commands");
    } else {
      pending->name = std::move(work.name);
      pending->command = {kind,
                          sink_->intern(pending->name),
                          records_->track_of(*queue),
                          queue->device.index,
                          correlation,
                          call.time,
                          work.extent};
      const Key key(reinterpret_cast<std::uintptr_t>(handle), correlation);
      const auto added = pending_.emplace(key, pending).first;
      if (added == pending_.begin() || std::prev(added)->first.first != key.first) {
        show_oldest(key, pending->command.track);
      }
      pending_count_ = pending_.size();
    }
  }
  if (is_time_to_collect) {
    collect();
  }
}

// Of the key's queue. Under the lock.
void Recorder::show_oldest(const Key& key, tracebay_id track) const {
  const auto oldest = pending_.lower_bound({key.first, 0});
  if (oldest != pending_.end() && oldest->first.first == key.first) {
    flight().set_oldest(track, oldest->second->command.name, oldest->first.second);
  } else {
    flight().set_idle(track);
  }
}

// An unmap names only an address. Its size and direction are those of the map.
void Recorder::follow_mapping(Work& work) {
  if (work.mapping == Work::Mapping::closes) {
    if (const auto found = mappings_.find(work.mapped_address); found != mappings_.end()) {
      work.extent.bytes = found->second.bytes;
      if (found->second.writable) {
        work.name = "Memcpy HtoD (Unmap)";
      }
      mappings_.erase(found);
    }
  } else if (work.mapping != Work::Mapping::none) {
    mappings_.emplace(work.mapped_address,
                      Mapped{work.extent.bytes, work.mapping == Work::Mapping::opens_for_writing});
  }
}

// Waits while the device makes progress. It may be waiting for this very thread, so once it has
// stalled, nobody waits until a command has finished.
void Recorder::wait_for_room(cl_command_queue queue) {
  if (pending_count_ < max_pending || device_is_stalled_) {
    return;
  }
  next.clFlush(queue);
  const std::uint64_t deadline = now() + stall_ns;
  // Room for several commands, since other threads want some too.
  for (collect(); pending_count_ > max_pending - collect_interval; collect()) {
    if (now() > deadline) {
      device_is_stalled_ = pending_count_ >= max_pending;
      return;
    }
    constexpr timespec pause{0, 200'000};
    nanosleep(&pause, nullptr);
  }
}

void Recorder::collect() { collect(Depth::oldest); }

void Recorder::collect(Depth depth) {
  if (pending_count_ == 0) {
    return;
  }
  const std::uint64_t newest = last_correlation_;
  Key position{0, 0};
  std::uintptr_t queue = 0;
  std::size_t unfinished = 0;
  while (const auto pending = pending_after(position)) {
    if (std::exchange(queue, position.first) != position.first) {
      unfinished = 0;
    }
    const std::size_t lookahead = pending->out_of_order ? short_lookahead : 0;
    if (position.second > newest || (!record_if_finished(position, *pending) &&
                                     depth == Depth::oldest && ++unfinished > lookahead)) {
      position.second = std::numeric_limits<std::uint64_t>::max();
    }
  }
}

std::shared_ptr<Recorder::Pending> Recorder::pending_after(Key& position) {
  const std::scoped_lock lock(mutex_);
  const auto found = pending_.upper_bound(position);
  if (found == pending_.end()) {
    return nullptr;
  }
  position = found->first;
  return found->second;
}

bool Recorder::record_if_finished(const Key& key, const Pending& pending) {
  cl_event event = pending.event.get();
  const auto state = info<cl_int>(next.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  if (state > CL_COMPLETE) {
    return false;
  }
  const auto times = state == CL_COMPLETE ? times_of(event) : std::nullopt;
  const std::uint64_t seen_complete = now();
  const std::scoped_lock lock(mutex_);
  if (pending_.erase(key) == 0) {
    return true;  // Another thread was quicker, or the session has stopped.
  }
  pending_count_ = pending_.size();
  device_is_stalled_ = false;
  show_oldest(key, pending.command.track);
  if (state < CL_COMPLETE && !std::exchange(has_named_failure_, true)) {
    sink_->warn(pending.name + " was the first command to fail, with OpenCL error " +
                std::to_string(state));
  }
  if (times) {
    records_->emit(pending.command, *times, seen_complete);
  } else {
    sink_->report_loss(state == CL_COMPLETE ? "driver gave no times" : "command failed");
  }
  return true;
}

}  // namespace tracebay::opencl
