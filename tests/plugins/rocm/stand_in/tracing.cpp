// The stand-in SDK at work: its callbacks, a device that runs each queue in order, and its buffers.
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

#include "sdk.hpp"

namespace stand_in {
namespace {

using Record = std::array<std::uint64_t, 32>;

struct Running {
  Buffer* buffer;
  Record record;
};

// One thread is both the device and the one that delivers buffers, so producers wait for that.
struct Device {
  std::mutex mutex;
  std::condition_variable changed;
  std::multimap<std::uint64_t, Running> running;  // By their ends.
  std::map<std::uint64_t, std::uint64_t> queue_ends;
  std::set<Buffer*> to_deliver;
};

Device* device = nullptr;
table* wrapped = nullptr;
std::atomic<std::uint64_t> last_correlation{0};
std::atomic<std::uint64_t> last_dispatch{0};

// A forked child keeps its parent's.
std::uint64_t thread_id() {
  thread_local const auto id = static_cast<std::uint64_t>(gettid());
  return id;
}

void deliver(Buffer& buffer) {
  std::vector<Header> headers;
  std::vector<Header*> pointers;
  headers.reserve(buffer.records.size());
  pointers.reserve(buffer.records.size());
  for (Record& record : buffer.records) {
    pointers.push_back(
        &headers.emplace_back(Header{1, static_cast<std::uint32_t>(record[1]), record.data()}));
  }
  if (!pointers.empty()) {
    buffer.deliver(0, 0, pointers.data(), pointers.size(), buffer.data, 0);
  }
  buffer.records.clear();
}

void finish_work(Device& own) {
  for (const std::uint64_t time = now();
       !own.running.empty() && own.running.begin()->first <= time;) {
    const auto [buffer, record] = own.running.begin()->second;
    own.running.erase(own.running.begin());
    buffer->records.push_back(record);
    if (buffer->records.size() * 184 >= buffer->watermark) {
      own.to_deliver.insert(buffer);
    }
  }
}

void serve(Device* own) {
  std::unique_lock lock(own->mutex);
  for (;;) {
    finish_work(*own);
    for (Buffer* buffer : std::exchange(own->to_deliver, {})) {
      deliver(*buffer);
    }
    own->changed.notify_all();
    const std::uint64_t time = now();
    const std::uint64_t next =
        own->running.empty() ? time + 1'000'000'000 : own->running.begin()->first;
    own->changed.wait_for(lock, std::chrono::nanoseconds(next - std::min(time, next)));
  }
}

void start_device() {
  static std::vector<Device*>& all = *new std::vector<Device*>;
  std::thread(serve, device = all.emplace_back(new Device)).detach();
}

struct Listener {
  const Service* service;
  Callback callback;
  std::uint64_t slot;
};

struct Call {
  std::uint64_t correlation;
  std::vector<Listener> listeners;
};

// No destructor, since the program's exit handlers make calls too.
std::vector<Call>& open_calls() {
  thread_local auto* calls = new std::vector<Call>;
  return *calls;
}

const Service* service_of(const Context& context, std::uint32_t kind, std::int32_t operation) {
  const auto found = context.services.find(kind);
  // The real one matches allocations against other numbers than those of their operations.
  operation = kind == kind_number(Family::callback, "MEMORY_ALLOCATION") ? -1 : operation;
  const bool listens =
      context.is_started && found != context.services.end() &&
      (found->second.operations.empty() || found->second.operations.contains(operation));
  return listens ? &found->second : nullptr;
}

void tell(std::vector<Listener>& listeners, std::uint32_t phase) {
  for (auto& [service, callback, slot] : listeners) {
    callback.phase = phase;
    service->callback(callback, &slot, service->data);
  }
}

// Only a call that someone listens to gets an id.
Call begin_call(const char* kind_name, const char* name, void* payload) {
  const std::uint32_t kind = kind_number(Family::callback, kind_name);
  const std::int32_t operation = operation_number(kind_name, name);
  Call call{open_calls().empty() ? 0 : open_calls().back().correlation};
  for (const Context* context : contexts()) {
    if (const Service* service = service_of(*context, kind, operation)) {
      call.correlation = call.listeners.empty() ? ++last_correlation : call.correlation;
      call.listeners.push_back(
          {service, {0, thread_id(), call.correlation, pushed_id, 0, kind, operation, 0, payload}});
    }
  }
  return call;
}

void announce_symbol(void* payload, std::uint32_t phase) {
  Call call = begin_call("CODE_OBJECT", "CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER", payload);
  tell(call.listeners, phase);
}

void enter(const char* kind, const char* name, void* payload) {
  tell(open_calls().emplace_back(begin_call(kind, name, payload)).listeners, 1);
}

void leave() {
  Call call = std::move(open_calls().back());
  open_calls().pop_back();
  tell(call.listeners, 2);
}

Record record_of(const work& given, std::uint64_t correlation, std::uint64_t start) {
  const bool is_kernel = given.kernel != 0;
  const std::uint64_t kind =
      kind_number(Family::buffer, is_kernel ? "KERNEL_DISPATCH" : "MEMORY_COPY");
  Record record{given.record_size != 0 ? given.record_size
                : is_kernel            ? 184
                                       : 96,
                given.record_kind != 0 ? given.record_kind : kind,
                correlation,
                0,
                thread_id(),
                start,
                start + given.duration};
  if (is_kernel) {
    const std::array<std::uint64_t, 6> dispatch{
        72, agent_id(given.agent), given.queue, given.kernel, ++last_dispatch, given.bytes << 32U};
    std::ranges::copy(dispatch, record.begin() + 56 / 8);
    std::memcpy(&record[104 / 8], given.block, sizeof given.block);
    std::memcpy(reinterpret_cast<char*>(record.data()) + 116, given.items, sizeof given.items);
  } else {
    record[56 / 8] = agent_id(given.to_agent);
    record[64 / 8] = agent_id(given.agent);
    record[72 / 8] = given.bytes;
  }
  return record;
}

void announce_kernel(const Context& context, const Record& record) {
  const std::uint32_t kind = kind_number(Family::callback, "KERNEL_DISPATCH");
  if (const Service* service = service_of(context, kind, 1)) {
    std::array<std::uint64_t, 19> payload{152};
    std::copy_n(record.begin() + 56 / 8, 16, payload.begin() + 3);
    std::vector<Listener> listener{
        {service, {0, thread_id(), record[2], record[3], 0, kind, 1, 0, payload.data()}}};
    tell(listener, 1);
    tell(listener, 2);
  }
}

// Whoever listened at the launch gets the record, even after stopping.
void submit(const work* given) {
  has_live_queues = true;
  if (given->kernel != 0 && (wrapped->plain_queues >> given->queue & 1U) != 0) {
    return;
  }
  const std::uint64_t start = [&] {
    const std::scoped_lock lock(device->mutex);
    std::uint64_t& end = device->queue_ends[given->queue];
    end = std::max(end, now() + 2000) + given->duration;
    return end - given->duration;
  }();
  const bool is_in_call = !open_calls().empty() && open_calls().back().correlation != 0;
  Record record =
      record_of(*given, is_in_call ? open_calls().back().correlation : ++last_correlation, start);
  const char* kind = given->kernel != 0 ? "KERNEL_DISPATCH" : "MEMORY_COPY";
  const std::uint32_t request = kind_number(Family::request, kind);
  for (const Context* context : contexts()) {
    const auto buffer = context->buffers.find(kind_number(Family::buffer, kind));
    if (!context->is_started || buffer == context->buffers.end()) {
      continue;
    }
    // A record of another kind is no launch.
    const bool asks = context->requests.contains(request) && given->record_kind == 0;
    if (!asks || context->answer(thread_id(), 0, request, 1, record[2], &record[3],
                                 context->answer_data) != 0) {
      record[3] = pushed_id;
    }
    if (asks && given->kernel != 0) {
      announce_kernel(*context, record);
    }
    const std::scoped_lock lock(device->mutex);
    if (const auto added = device->running.insert({record[6], {buffer->second, record}});
        added == device->running.begin()) {
      device->changed.notify_all();
    }
  }
}

}  // namespace

// A child gets a new thread, and delivers again what its parent had not.
void start_threads() {
  start_device();
  pthread_atfork([] { device->mutex.lock(); }, [] { device->mutex.unlock(); }, start_device);
}

void fill_table(table& runtime, std::string_view name) {
  wrapped = &runtime;
  runtime.enter = enter;
  runtime.leave = leave;
  if (name == "hsa") {
    runtime.announce_symbol = announce_symbol;
    runtime.submit = submit;
    runtime.synchronize = await_device;
  }
}

// Without limit.
void await_device() {
  std::unique_lock lock(device->mutex);
  device->changed.wait(lock, [] { return device->running.empty(); });
}

// It waits for the callback, and not for the device.
void flush(Buffer& buffer) {
  std::unique_lock lock(device->mutex);
  device->to_deliver.insert(&buffer);
  device->changed.notify_all();
  device->changed.wait(lock, [&] { return !device->to_deliver.contains(&buffer); });
}

}  // namespace stand_in
