// Stands in for CUPTI, which cannot trace without a GPU. The real library still steps through the
// buffers and names the API functions, so records must have their real sizes.
//
// It aborts where the real one harms a program on an H100: see each use of `require`.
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
  CUpti_Activity* record;
  std::uint64_t start;
  std::uint64_t end;
  Clock::time_point due;
};

// Set in the kind of a record that awaits its times.
constexpr std::uint32_t unfinished_bit = 1U << 31U;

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
int forced_flushes = 0;
bool has_faulted = false;
bool has_traced_whole_graphs = false;
bool has_other_client = false;
std::uint8_t shared_graphs_are_whole = 0;
Clock::time_point device_busy_until;
std::map<std::uint32_t, Clock::time_point> stream_busy_until;
std::atomic<int> calls_in_progress{0};
std::atomic<bool> is_sharing{false};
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

void mark(CUpti_Activity* record, bool is_unfinished) {
  std::uint32_t kind = 0;
  std::memcpy(&kind, record, sizeof kind);
  kind = is_unfinished ? kind | unfinished_bit : kind & ~unfinished_bit;
  std::memcpy(record, &kind, sizeof kind);
}

template <typename Record>
void set_times(const Running& work) {
  reinterpret_cast<Record*>(work.record)->start = work.start;
  reinterpret_cast<Record*>(work.record)->end = work.end;
}

// Unless forced, it fills in times only up to the first work that has not ended. After a fault,
// CUPTI 13.0 gives none, even to work that had ended before it.
void deliver(bool forced) {
  bool is_held_up = false;
  std::erase_if(state.buffers, [&](Buffer& buffer) {
    std::erase_if(buffer.running, [&](const Running& work) {
      const bool has_ended = Clock::now() >= work.due && !has_faulted && !is_held_up;
      is_held_up = !has_ended && !forced;
      if (has_ended || forced) {
        mark(work.record, /*is_unfinished=*/false);
      }
      if (has_ended) {
        work.record->kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE
            ? set_times<CUpti_ActivityGraphTrace2>(work)
            : set_times<CUpti_ActivityKernel9>(work);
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
  require(!has_traced_whole_graphs, "finalised after whole graphs");
  require(!has_other_client, "finalised beside another client");
}

// The two forms of CUPTI's calls do not mix.
template <typename Call>
CUptiResult in_form(bool sharing, Call call) {
  const std::scoped_lock lock(mutex);
  return is_sharing == sharing ? call() : CUPTI_ERROR_NOT_COMPATIBLE;
}

CUptiResult subscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* context,
                      bool sharing) {
  const std::scoped_lock lock(mutex);
  if (state.callback != nullptr || (has_other_client && !sharing)) {
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&state);
  state.callback = callback;
  state.context = context;
  is_sharing = sharing;
  stand_in_call_observer = observe_call;
  return CUPTI_SUCCESS;
}

CUptiResult enable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) {
    if (is_sharing && shared_graphs_are_whole == 0) {
      return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    }
    has_traced_whole_graphs = true;
  }
  const bool refused =
      kind == CUPTI_ACTIVITY_KIND_MEMSET && std::getenv("STAND_IN_REFUSES") != nullptr;
  return refused ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : turn(true, state.kinds, kind);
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

// Two devices. Context n + 1 is on device n.
CUptiResult enable_and_dump(CUpti_ActivityKind kind) {
  state.kinds.insert(kind);
  for (const std::uint32_t index : {0, 1}) {
    const CUpti_ActivityContext3 context{CUPTI_ACTIVITY_KIND_CONTEXT, index + 1, index};
    kind == CUPTI_ACTIVITY_KIND_DEVICE ? dump_device(index) : append(&context, sizeof context);
  }
  return CUPTI_SUCCESS;
}

}  // namespace

extern "C" {

void stand_in_report_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          CUpti_ApiCallbackSite site, std::uint32_t correlation, int result,
                          const char* symbol) {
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
  const CUpti_CallbackData data{.callbackSite = site,
                                .functionReturnValue = &result,
                                .symbolName = symbol,
                                .correlationId = correlation};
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

void stand_in_add_running(const void* work, std::size_t size, std::uint32_t stream,
                          std::uint64_t duration_ns) {
  const std::scoped_lock lock(mutex);
  const auto now = Clock::now();
  Clock::time_point& due = stream_busy_until[stream];
  due = std::max(due, now) + std::chrono::nanoseconds(duration_ns);
  device_busy_until = std::max(device_busy_until, due);
  if (state.kinds.contains(static_cast<const CUpti_Activity*>(work)->kind)) {
    append(work, size);
    Buffer& buffer = state.buffers.back();
    auto* record = reinterpret_cast<CUpti_Activity*>(buffer.bytes + buffer.used - size);
    mark(record, /*is_unfinished=*/true);
    const std::uint64_t end = stand_in_now() + (due - now).count();
    buffer.running.push_back({record, end - duration_ns, end, due});
  }
}

bool stand_in_prepare_graph() {
  const std::scoped_lock lock(mutex);
  return state.kinds.contains(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
}

bool stand_in_traces_whole(bool is_prepared) {
  const std::scoped_lock lock(mutex);
  require(is_prepared || !has_traced_whole_graphs, "a graph was not prepared for its record");
  return has_traced_whole_graphs;
}

void stand_in_fault() {
  locked([] { has_faulted = true; });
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
  if (is_sharing) {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  }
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

int stand_in_forced_flushes() {
  const std::scoped_lock lock(mutex);
  return forced_flushes;
}

void stand_in_add_sharing_client(bool wants_whole_graphs) {
  locked([&] {
    has_other_client = true;
    shared_graphs_are_whole = wants_whole_graphs ? 1 : 0;
  });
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
  return is_sharing ? CUPTI_ERROR_NOT_COMPATIBLE : function(buffer, size, record);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                           void* context) {
  return subscribe(handle, callback, context, /*sharing=*/false);
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return locked([] {
    state.callback = nullptr;
    state.functions.clear();
  });
}

CUptiResult cuptiEnableCallback(std::uint32_t on, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  // As CUPTI 13.5 does with a function that the driver lacks.
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id == CUPTI_DRIVER_TRACE_CBID_cuMemcpyBatchAsync) {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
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
  return in_form(false, [&] { return enable(kind); });
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return in_form(false, [&] { return turn(false, state.kinds, kind); });
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) {
  return in_form(false, [&] { return enable_and_dump(kind); });
}

CUptiResult cuptiActivityEnableCudaEventDeviceTimestamps(std::uint8_t /*on*/) {
  // Before CUDA 13.0 it does not exist.
  std::uint32_t version = 0;
  cuptiGetVersion(&version);
  return version >= 130000 ? CUPTI_SUCCESS : CUPTI_ERROR_API_NOT_IMPLEMENTED;
}

CUptiResult cuptiActivityFlushPeriod(std::uint32_t /*milliseconds*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivityFlushAll(std::uint32_t flags) {
  return locked([&] {
    forced_flushes += flags != 0 ? 1 : 0;
    deliver(flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  });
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

// The calls of CUDA 13.3 for subscribers that share. Newer headers declare them with types that
// older ones lack, so they get their names from the assembler.
namespace sharing {

using Handle = CUpti_SubscriberHandle;
using Lend = void (*)(std::uint8_t**, size_t*, size_t*, void*);
using TakeBack = void (*)(std::uint8_t*, size_t, size_t, void*);
struct Request {
  size_t size;
  const char* name;
  char* old_name;
  size_t old_name_size;
  std::uint8_t allows_others;
};
constexpr int whole_graphs_attribute = 20;

#define DEFINE(name, ...)                         \
  CUptiResult name(__VA_ARGS__) asm(#name "_v2"); \
  CUptiResult name(__VA_ARGS__)

DEFINE(cuptiSubscribe, Handle* handle, CUpti_CallbackFunc callback, void* context,
       Request* request) {
  return subscribe(handle, callback, context,
                   request->size >= sizeof(Request) && request->allows_others == 1);
}

DEFINE(cuptiActivityEnable, Handle, CUpti_ActivityKind kind, void*) {
  return in_form(true, [&] { return enable(kind); });
}

DEFINE(cuptiActivityEnableAndDump, Handle, CUpti_ActivityKind kind, void*) {
  return in_form(true, [&] { return enable_and_dump(kind); });
}

DEFINE(cuptiActivityDisable, Handle, CUpti_ActivityKind kind, void*) {
  return in_form(true, [&] { return turn(false, state.kinds, kind); });
}

DEFINE(cuptiActivityGetAttribute, Handle, int attribute, size_t*, void* value) {
  require(attribute == whole_graphs_attribute, "an unknown attribute");
  return locked([&] { *static_cast<std::uint8_t*>(value) = shared_graphs_are_whole; });
}

DEFINE(cuptiActivitySetAttribute, Handle, int attribute, size_t*, void* value) {
  return locked([&] {
    if (attribute == whole_graphs_attribute && !has_other_client) {
      shared_graphs_are_whole = *static_cast<std::uint8_t*>(value);
    }
  });
}

DEFINE(cuptiActivityRegisterCallbacks, Handle, Lend lend, TakeBack take_back) {
  static Lend own_lend = nullptr;
  static TakeBack own_take_back = nullptr;
  return locked([&] {
    own_lend = lend;
    own_take_back = take_back;
    state.request = [](std::uint8_t** buffer, size_t* size, size_t* most) {
      own_lend(buffer, size, most, nullptr);
    };
    state.complete = [](CUcontext, std::uint32_t, std::uint8_t* buffer, size_t size, size_t used) {
      own_take_back(buffer, size, used, nullptr);
    };
  });
}

DEFINE(cuptiActivityGetNextRecord, Handle, std::uint8_t* buffer, size_t size,
       CUpti_Activity** record) {
  return real<decltype(::cuptiActivityGetNextRecord)>("cuptiActivityGetNextRecord")(buffer, size,
                                                                                    record);
}

DEFINE(cuptiActivityGetNumDroppedRecords, Handle handle, CUcontext, std::uint32_t,
       size_t* dropped) {
  require(handle != nullptr, "there is no subscriber");
  return ::cuptiActivityGetNumDroppedRecords(nullptr, 0, dropped);
}

DEFINE(cuptiActivityPushExternalCorrelationId, Handle, CUpti_ExternalCorrelationKind kind,
       std::uint64_t id) {
  return ::cuptiActivityPushExternalCorrelationId(kind, id);
}

DEFINE(cuptiActivityPopExternalCorrelationId, Handle, CUpti_ExternalCorrelationKind kind,
       std::uint64_t* id) {
  return ::cuptiActivityPopExternalCorrelationId(kind, id);
}

DEFINE(cuptiGetTimestamp, Handle, std::uint64_t* time) {
  *time = stand_in_now();
  return CUPTI_SUCCESS;
}

}  // namespace sharing
