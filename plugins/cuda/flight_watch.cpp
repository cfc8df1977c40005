#include "flight_watch.hpp"

#include <unistd.h>

#include <algorithm>
#include <string>
#include <tracebay/sdk/demangle.hpp>
#include <utility>

#include "names.hpp"

namespace tracebay::cuda {
namespace {

// A run of one name is given once, and a long list by its two ends.
std::string list_of(const std::vector<UnfinishedWork>& work) {
  constexpr std::size_t at_each_end = 3;
  constexpr std::size_t max_name = 300;
  std::vector<std::pair<const UnfinishedWork*, std::size_t>> runs;
  for (const UnfinishedWork& each : work) {
    if (runs.empty() || runs.back().first->name != each.name) {
      runs.emplace_back(&each, 0);
    }
    ++runs.back().second;
  }
  std::string text;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const auto [first, count] = runs[index];
    if (index < at_each_end || index + at_each_end >= runs.size()) {
      const std::string name = sdk::demangle(first->symbol);
      text.append(index != 0 ? "; " : "")
          .append(name, 0, max_name)
          .append(name.size() > max_name ? "..." : "")
          .append(count > 1 ? ", " + std::to_string(count) + " times" : "");
    } else if (index == at_each_end) {
      text += "; ...";
    }
  }
  return text;
}

}  // namespace

void FlightWatch::open(const sdk::Sink& sink, const sdk::Flight& flight, bool from_the_start) {
  const std::scoped_lock lock(mutex_);
  session_ = {sink, flight};
  shown_.clear();
  suspects_from_ = 0;
  last_good_wait_ = 0;
  has_seen_fault_ = false;
  expects_new_kernels_ = from_the_start;
}

void FlightWatch::close() {
  const std::scoped_lock lock(mutex_);
  expects_new_kernels_ = false;
  session_.reset();
}

void FlightWatch::show_nothing() {
  const std::scoped_lock lock(mutex_);
  show({});
}

std::vector<UnfinishedWork> FlightWatch::look(Buffers::Look which) {
  const std::scoped_lock lock(mutex_);
  std::vector<UnfinishedWork> work = buffers_.look_into_loans(which);
  // Some releases give no more times after a fault, not even to work that a wait had seen end.
  const auto is_earlier = [this](const UnfinishedWork& each) {
    return each.correlation < suspects_from_;
  };
  if (!std::ranges::all_of(work, is_earlier)) {
    std::erase_if(work, is_earlier);
  }
  show(work);
  return work;
}

// CUPTI fills in a device's times in the order of the launches, and stops at unfinished work. So
// what was launched after that, on other streams, may well have finished.
void FlightWatch::show(const std::vector<UnfinishedWork>& work) {
  if (!session_) {
    return;
  }
  std::set<std::uint32_t> devices;
  std::set<tracebay_id> busy;
  for (const UnfinishedWork& each : work) {
    if (devices.insert(each.device).second) {
      busy.insert(each.track);
      session_->flight.set_oldest(each.track, each.name, each.identity);
    }
  }
  for (const tracebay_id track : shown_) {
    if (!busy.contains(track)) {
      session_->flight.set_idle(track);
    }
  }
  shown_ = std::move(busy);
}

// By address. It answers no once the table is half full, which bounds the cost.
bool FlightWatch::is_first_launch_of(const char* symbol) {
  for (std::size_t slot = reinterpret_cast<std::uintptr_t>(symbol) / alignof(void*);; ++slot) {
    std::atomic<const char*>& entry = symbols_[slot % symbols_.size()];
    const char* known = entry.load(std::memory_order_relaxed);
    if (known == nullptr && entry.compare_exchange_strong(known, symbol)) {
      expects_new_kernels_ = ++symbol_count_ < symbols_.size() / 2 && expects_new_kernels_;
      return true;
    }
    if (known == symbol) {
      return false;
    }
  }
}

// A fault can cost the times of all work since the last flush. A kernel that has never run is the
// likeliest to cause one, and its launch is slow anyway, since CUDA must load it.
void FlightWatch::before_call(const ApiCall& call, const CUpti_CallbackData& data) {
  if (call.role == ApiCall::Role::launches_kernel && expects_new_kernels_ &&
      data.symbolName != nullptr && is_first_launch_of(data.symbolName) &&
      flushed_for_.exchange(data.correlationId) != data.correlationId && getpid() == process_) {
    cupti_.flush_all(0);
  }
}

void FlightWatch::after_call(const ApiCall& call, const CUpti_CallbackData& data) {
  const int status = status_of(call, data);
  if (status == 0 && call.role == ApiCall::Role::waits && !has_seen_fault_) {
    last_good_wait_.store(data.correlationId, std::memory_order_relaxed);
  } else if (const char* error = status != 0 ? fault_name(status) : nullptr;
             error != nullptr && getpid() == process_ && !has_seen_fault_.exchange(true)) {
    report_fault(error);
  }
}

// Before the call returns, since many programs abort then.
void FlightWatch::report_fault(const char* error) {
  cupti_.flush_all(0);
  std::unique_lock lock(mutex_);
  suspects_from_ = correlations_.widen(last_good_wait_);
  const std::optional<Session> session = session_;
  lock.unlock();
  const std::vector<UnfinishedWork> work = look(Buffers::Look::all);
  if (session) {
    session->sink.warn(
        std::string("the device faulted with ") + error +
        (work.empty() ? "" : ". Not seen to finish, the oldest first: " + list_of(work)));
  }
}

}  // namespace tracebay::cuda
