// A stand-in for libaiupti, with its six entry points and its buffer protocol. Where the real
// library's behaviour is unknown, this one is as awkward as it can be.
#include <aiupti_activity.h>
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "records.hpp"

namespace stand_in {
namespace {

struct Buffer {
  std::uint8_t* data = nullptr;
  std::size_t capacity = 0;
  std::size_t valid = 0;
};

struct State {
  std::mutex mutex;  // Held during callbacks.
  AIUpti_RequestBuffer request = nullptr;
  AIUpti_CompleteBuffer complete = nullptr;
  std::vector<int> enabled;
  Buffer current;
  std::vector<Buffer> held;
  std::string calls;
  std::map<std::string, std::int64_t> options;  // aiupti.py describes them.
  std::atomic<std::size_t> kernel_size = sizeof(AIUpti_ActivityCompute);

  std::mutex walks_mutex;
  std::map<const std::uint8_t*, std::size_t> walks;
};

State& state() {
  static auto* const instance = new State;
  return *instance;
}

bool is_enabled(int kind) { return std::ranges::count(state().enabled, kind) != 0; }

void end_buffer(bool hold) {
  State& library = state();
  const Buffer buffer = std::exchange(library.current, {});
  if (buffer.data != nullptr && hold) {
    library.held.push_back(buffer);
  } else if (buffer.data != nullptr) {
    library.complete(buffer.data, buffer.capacity, buffer.valid);
  }
}

void append(const std::vector<std::uint8_t>& record) {
  State& library = state();
  Buffer& buffer = library.current;
  if (buffer.valid + record.size() > buffer.capacity) {
    end_buffer(false);
    std::size_t record_limit = 0;
    library.request(&buffer.data, &buffer.capacity, &record_limit);
  }
  std::memcpy(buffer.data + buffer.valid, record.data(), record.size());
  buffer.valid += record.size();
}

}  // namespace
}  // namespace stand_in

using stand_in::state;

AIUpti_ResultTypes aiuptiActivityRegisterCallbacks(AIUpti_RequestBuffer request,
                                                   AIUpti_CompleteBuffer complete) {
  const std::scoped_lock lock(state().mutex);
  state().calls += "register\n";
  state().request = request;
  state().complete = complete;
  return AIUPTI_SUCCESS;
}

AIUpti_ResultTypes aiuptiActivityEnable(AIUpti_ActivityKind kind) {
  if (void* await_start = dlsym(RTLD_DEFAULT, "flex_await_start")) {
    reinterpret_cast<void (*)()>(await_start)();
  }
  const std::scoped_lock lock(state().mutex);
  state().calls += std::string("enable ") + stand_in::kind_name(kind) + "\n";
  if (--state().options["failing_enable"] == 0) {
    return static_cast<AIUpti_ResultTypes>(5);
  }
  state().enabled.push_back(kind);
  return AIUPTI_SUCCESS;
}

AIUpti_ResultTypes aiuptiActivityDisable(AIUpti_ActivityKind kind) {
  const std::scoped_lock lock(state().mutex);
  state().calls += std::string("disable ") + stand_in::kind_name(kind) + "\n";
  return std::erase(state().enabled, kind) != 0 ? AIUPTI_SUCCESS : AIUPTI_ERROR;
}

AIUpti_ResultTypes aiuptiFlushAllActivities() {
  const std::scoped_lock lock(state().mutex);
  state().calls += "flush\n";
  if (state().enabled.empty() && state().options["flushes_when_disabled"] == 0) {
    return AIUPTI_ERROR;
  }
  if (state().options["paused"] == 0) {
    stand_in::end_buffer(true);
    for (; !state().held.empty(); state().held.pop_back()) {  // Newest first.
      const stand_in::Buffer& buffer = state().held.back();
      state().complete(buffer.data, buffer.capacity, buffer.valid);
    }
  }
  return AIUPTI_SUCCESS;
}

// The end and an error have the same code, and only the end clears the buffer's offset.
AIUpti_ResultTypes aiuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t valid,
                                               AIUpti_Activity** record) {
  const std::scoped_lock lock(state().walks_mutex);
  std::size_t& offset = state().walks[buffer];
  if (offset >= valid) {
    state().walks.erase(buffer);
    return AIUPTI_ERROR;
  }
  const std::size_t size = buffer[offset] == AIUPTI_ACTIVITY_KIND_CMPT
                               ? state().kernel_size.load()
                               : stand_in::record_size(buffer[offset]);
  if (size == 0) {
    return AIUPTI_ERROR;
  }
  *record = reinterpret_cast<AIUpti_Activity*>(buffer + offset);
  offset += size;
  return AIUPTI_SUCCESS;
}

AIUpti_ResultTypes aiuptiActivityGetNumDroppedRecords(std::size_t* count) {
  const std::scoped_lock lock(state().mutex);
  std::int64_t& dropped = state().options["dropped"];
  *count = state().options["reading_resets_dropped"] != 0 ? std::exchange(dropped, 0) : dropped;
  return AIUPTI_SUCCESS;
}

// What tests drive it with, through aiupti.py.
extern "C" {

void stand_in_marker() __asm__(AIUPTI_STAND_IN_MARKER);
void stand_in_marker() {}

// Whether the record was kept: its kind has to be enabled, unless it is forced.
int stand_in_add(const stand_in::Request* request, int force) {
  const std::scoped_lock lock(state().mutex);
  const int kind = stand_in::kind_number(request->kind);
  const bool wanted =
      stand_in::is_enabled(kind) &&
      (kind != AIUPTI_ACTIVITY_KIND_MEMSET || stand_in::is_enabled(AIUPTI_ACTIVITY_KIND_MEMORY));
  if (state().request == nullptr || (!wanted && force == 0)) {
    return 0;
  }
  std::vector<std::uint8_t> record = stand_in::build(*request);
  if (kind == AIUPTI_ACTIVITY_KIND_CMPT) {
    record.resize(state().kernel_size, 0xee);
  }
  stand_in::append(record);
  return 1;
}

// Makes the library a workload for `tracebay check-plugin`: one record of each kind.
int tracebay_workload() {
  const auto now = static_cast<std::uint64_t>(
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
  for (const char* kind : {"CMPT", "RUNTIME", "MEMCPY", "MEMCPY2", "MEMSET", "MEMORY"}) {
    const stand_in::Request request{kind, "RELEASE", "", "", now - 1000, now};
    stand_in_add(&request, 0);
  }
  return 0;
}

void stand_in_end_buffer(int hold) {
  const std::scoped_lock lock(state().mutex);
  stand_in::end_buffer(hold != 0);
}

void stand_in_deliver(std::uint8_t* buffer, std::size_t valid) {
  const std::scoped_lock lock(state().mutex);
  if (buffer == nullptr) {
    buffer = std::exchange(state().current, {}).data;
  }
  state().complete(buffer, valid, valid);
}

void stand_in_set(const char* option, std::int64_t value) {
  const std::scoped_lock lock(state().mutex);
  state().options[option] = value;
  if (std::string_view(option) == "kernel_size") {
    state().kernel_size = value;
  }
}

int stand_in_enabled_count() {
  const std::scoped_lock lock(state().mutex);
  return static_cast<int>(state().enabled.size());
}

std::size_t stand_in_calls(char* text, std::size_t capacity) {
  const std::scoped_lock lock(state().mutex);
  return state().calls.copy(text, capacity);
}
}
