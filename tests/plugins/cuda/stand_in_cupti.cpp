// Stands in for CUPTI, which cannot trace without a GPU. The real library still steps through the
// buffers and names the API functions, so records must have their real sizes.
//
// It aborts where cuptiFinalize harms a program on an H100: see require_safe_moment.
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "stand_in.hpp"

namespace {

using Clock = std::chrono::steady_clock;

struct Running {
  CUpti_ActivityKernel9* record;
  std::uint64_t start;
  std::uint64_t end;
  Clock::time_point due;
};

struct Buffer {
  std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  std::size_t used = 0;
  std::vector<Running> running;
};

struct State {
  CUpti_CallbackFunc callback = nullptr;
  void* context = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> functions;
  std::set<CUpti_ActivityKind> kinds;
  CUpti_TimestampCallbackFunc clock = nullptr;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::vector<Buffer> buffers;
  std::size_t dropped = 0;
  bool holds_buffers = false;
};

// Never destroyed, since the backend stops during exit.
auto& mutex = *new std::recursive_mutex;
State& state = *new State;
int finalisations = 0;
Clock::time_point device_busy_until;
std::atomic<int> calls_in_progress{0};
std::atomic<bool> finalising{false};
thread_local int own_calls_in_progress = 0;
thread_local bool is_leaving_runtime_wait = false;
thread_local std::map<CUpti_ExternalCorrelationKind, std::vector<std::uint64_t>> external_ids;

template <typename Change>
CUptiResult locked(Change change) {
  const std::scoped_lock lock(mutex);
  change();
  return CUPTI_SUCCESS;
}

template <typename Set>
CUptiResult turn(bool on, Set& set, const typename Set::value_type& member) {
  return locked([&] { on ? void(set.insert(member)) : void(set.erase(member)); });
}

template <typename Function>
Function* real(const char* symbol) {
  static void* const library = dlopen(REAL_CUPTI, RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(library, symbol));
}
#define REAL(function) real<decltype(function)>(#function)

void observe_call(CUpti_CallbackId id, CUpti_ApiCallbackSite site) {
  stand_in_report_call(CUPTI_CB_DOMAIN_DRIVER_API, id, site, 0, 0);
}

void deliver(bool forced) {
  std::erase_if(state.buffers, [&](Buffer& buffer) {
    std::erase_if(buffer.running, [](const Running& kernel) {
      const bool has_ended = Clock::now() >= kernel.due;
      if (has_ended) {
        kernel.record->start = kernel.start;
        kernel.record->end = kernel.end;
      }
      return has_ended;
    });
    const bool is_due = forced || (buffer.running.empty() && !state.holds_buffers);
    if (is_due) {
      state.complete(nullptr, 0, buffer.bytes, buffer.size, buffer.used);
    }
    return is_due;
  });
}

void require(bool condition, const char* fault) {
  if (!condition) {
    std::fprintf(stderr, "stand-in CUPTI: %s\n", fault);
    std::abort();
  }
}

// The real one frees what threads inside a call still use, and waits for the device without limit.
void require_safe_moment() {
  require(calls_in_progress == own_calls_in_progress,
          "finalised while another thread is in a call");
  require(own_calls_in_progress == 0 || (own_calls_in_progress == 1 && is_leaving_runtime_wait),
          "finalised inside a call");
  const std::scoped_lock lock(mutex);
  require(Clock::now() >= device_busy_until, "finalised while the device is at work");
}

bool is_named(CUpti_CallbackDomain domain, CUpti_CallbackId id, std::string_view part) {
  const char* name = "";
  cuptiGetCallbackName(domain, id, &name);
  return std::string_view(name).find(part) != std::string_view::npos;
}

void append(const void* record, std::size_t size) {
  if (state.buffers.empty() || state.buffers.back().used + size > state.buffers.back().size) {
    deliver(false);
    Buffer fresh;
    std::size_t max_records = 0;
    state.request(&fresh.bytes, &fresh.size, &max_records);
    if (fresh.bytes == nullptr) {
      ++state.dropped;
      return;
    }
    state.buffers.push_back(fresh);
  }
  Buffer& buffer = state.buffers.back();
  std::memcpy(buffer.bytes + buffer.used, record, size);
  buffer.used += size;
}

// The properties are an H100's.
void dump_device(std::uint32_t index) {
  CUpti_ActivityDevice5 device{.kind = CUPTI_ACTIVITY_KIND_DEVICE,
                               .globalMemorySize = std::uint64_t{80} << 30,
                               .numThreadsPerWarp = 32,
                               .numMultiprocessors = 132,
                               .maxWarpsPerMultiprocessor = 64,
                               .maxSharedMemoryPerMultiprocessor = 233472,
                               .maxRegistersPerMultiprocessor = 65536,
                               .maxRegistersPerBlock = 65536,
                               .maxSharedMemoryPerBlock = 49152,
                               .maxThreadsPerBlock = 1024,
                               .computeCapabilityMajor = 9,
                               .id = index,
                               .name = "Stand-in GPU",
                               .isCudaVisible = 1};
  append(&device, sizeof device);
}

}  // namespace

extern "C" {

void stand_in_report_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          CUpti_ApiCallbackSite site, std::uint32_t correlation, int result) {
  if (site == CUPTI_API_ENTER) {
    ++own_calls_in_progress;
    ++calls_in_progress;
    require(!finalising || !is_named(domain, id, "GraphLaunch"),
            "a graph was launched while finalising");
  }
  is_leaving_runtime_wait = site == CUPTI_API_EXIT && domain == CUPTI_CB_DOMAIN_RUNTIME_API &&
                            is_named(domain, id, "Synchronize");
  std::unique_lock lock(mutex);
  const bool is_wanted = state.functions.contains({domain, id});
  const auto [callback, context] = std::pair(state.callback, state.context);
  lock.unlock();
  const CUpti_CallbackData data{
      .callbackSite = site, .functionReturnValue = &result, .correlationId = correlation};
  if (callback != nullptr && is_wanted) {
    callback(context, domain, id, &data);
  }
  if (site == CUPTI_API_EXIT) {
    --own_calls_in_progress;
    --calls_in_progress;
  }
}

void stand_in_report_graph(CUpti_CallbackId id, CUpti_GraphData graph) {
  std::unique_lock lock(mutex);
  const bool is_wanted = state.functions.contains({CUPTI_CB_DOMAIN_RESOURCE, id});
  const auto [callback, context] = std::pair(state.callback, state.context);
  lock.unlock();
  if (const CUpti_ResourceData data{.resourceDescriptor = &graph}; is_wanted) {
    callback(context, CUPTI_CB_DOMAIN_RESOURCE, id, &data);
  }
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* nodeId) {
  *nodeId = reinterpret_cast<std::uint64_t>(node);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream stream,
                               std::uint8_t /*perThreadStream*/, std::uint32_t* streamId) {
  *streamId = static_cast<std::uint32_t>(reinterpret_cast<std::uint64_t>(stream));
  return stream != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

void stand_in_add_running(const void* kernel, std::size_t size, std::uint64_t duration_ns) {
  const std::scoped_lock lock(mutex);
  const auto now = Clock::now();
  device_busy_until = std::max(device_busy_until, now) + std::chrono::nanoseconds(duration_ns);
  if (state.kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) {
    append(kernel, size);
    Buffer& buffer = state.buffers.back();
    const std::uint64_t end = state.clock() + (device_busy_until - now).count();
    buffer.running.push_back(
        {reinterpret_cast<CUpti_ActivityKernel9*>(buffer.bytes + buffer.used - size),
         end - duration_ns, end, device_busy_until});
  }
}

void stand_in_await_device() {
  std::unique_lock lock(mutex);
  const Clock::time_point idle_at = device_busy_until;
  lock.unlock();
  std::this_thread::sleep_until(idle_at);
}

void stand_in_add_record(const void* record, std::size_t size) {
  const std::scoped_lock lock(mutex);
  const CUpti_ActivityKind kind = static_cast<const CUpti_Activity*>(record)->kind;
  const auto& call = *static_cast<const CUpti_ActivityAPI*>(record);
  const bool is_call = kind == CUPTI_ACTIVITY_KIND_RUNTIME || kind == CUPTI_ACTIVITY_KIND_DRIVER;
  if (!state.kinds.contains(kind)) {
    return;
  }
  for (const auto& [scope, ids] : external_ids) {
    if (is_call && !ids.empty() && state.kinds.contains(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION)) {
      const CUpti_ActivityExternalCorrelation link{CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION, scope,
                                                   ids.back(), call.correlationId};
      append(&link, sizeof link);
    }
  }
  append(record, size);
}

std::uint64_t stand_in_now() {
  const std::scoped_lock lock(mutex);
  return state.clock != nullptr ? state.clock() : 0;
}

// How many kinds, calls and subscribers would cost the program time.
int stand_in_hooks() {
  const std::scoped_lock lock(mutex);
  return static_cast<int>(state.kinds.size() + state.functions.size()) + (state.callback ? 1 : 0);
}

int stand_in_finalisations() {
  const std::scoped_lock lock(mutex);
  return finalisations;
}

// As if the device never finished: only a forced flush returns buffers.
void stand_in_hold_buffers() {
  locked([] { state.holds_buffers = true; });
}

void stand_in_fail() {
  const std::scoped_lock lock(mutex);
  const CUpti_StateData data{};
  state.callback(state.context, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &data);
  state = {};
}

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  const char* claimed = std::getenv("STAND_IN_CUPTI_VERSION");
  *version = claimed != nullptr ? std::strtoul(claimed, nullptr, 10) : CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  return REAL(cuptiGetResultString)(result, text);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  static auto* const function = REAL(cuptiGetCallbackName);
  return function(domain, id, name);
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, size_t size, CUpti_Activity** record) {
  static auto* const function = REAL(cuptiActivityGetNextRecord);
  return function(buffer, size, record);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                           void* context) {
  const std::scoped_lock lock(mutex);
  if (state.callback != nullptr) {
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&state);
  state.callback = callback;
  state.context = context;
  stand_in_call_observer = observe_call;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return locked([] {
    state.callback = nullptr;
    state.functions.clear();
  });
}

CUptiResult cuptiEnableCallback(std::uint32_t on, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return turn(on != 0, state.functions, {domain, id});
}

CUptiResult cuptiFinalize() {
  finalising = true;
  require_safe_moment();
  std::this_thread::sleep_for(std::chrono::milliseconds(3));
  finalising = false;
  return locked([] {
    state = {};
    ++finalisations;
  });
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType /*type*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute /*attribute*/, size_t* /*size*/,
                                      void* /*value*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  return locked([&] { state.clock = clock; });
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return locked([&] {
    state.request = request;
    state.complete = complete;
  });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  const bool refused =
      kind == CUPTI_ACTIVITY_KIND_MEMSET && std::getenv("STAND_IN_REFUSES") != nullptr;
  return refused ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : turn(true, state.kinds, kind);
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { return turn(false, state.kinds, kind); }

// Two devices. Context n + 1 is on device n.
CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) {
  return locked([&] {
    state.kinds.insert(kind);
    for (const std::uint32_t index : {0, 1}) {
      const CUpti_ActivityContext3 context{CUPTI_ACTIVITY_KIND_CONTEXT, index + 1, index};
      kind == CUPTI_ACTIVITY_KIND_DEVICE ? dump_device(index) : append(&context, sizeof context);
    }
  });
}

CUptiResult cuptiActivityEnableCudaEventDeviceTimestamps(std::uint8_t /*on*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushPeriod(std::uint32_t /*milliseconds*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivityFlushAll(std::uint32_t flags) {
  return locked([&] { deliver(flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); });
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              size_t* dropped) {
  return locked([&] { *dropped = std::exchange(state.dropped, 0); });
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                   std::uint64_t id) {
  external_ids[kind].push_back(id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                  std::uint64_t* /*id*/) {
  external_ids[kind].pop_back();
  return CUPTI_SUCCESS;
}
}
