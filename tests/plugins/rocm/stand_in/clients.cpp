// The stand-in SDK's public functions: finding, starting and ending clients, and what they may ask.
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "sdk.hpp"

namespace stand_in {
namespace {

struct Kind {
  std::string_view name;
  std::vector<const char*> operations;
};

const std::vector<Kind>& kinds() {
  static const auto* all = new std::vector<Kind>{
      {"HSA_CORE_API", {"hsa_init"}},
      {"HIP_RUNTIME_API",
       {"hipGetDevice", "hipLaunchKernel", "hipLaunchKernel_spt", "hipLaunchKernelExC",
        "hipExtModuleLaunchKernel", "hipGraphLaunch", "hipLaunchByPtr", "hipMemcpy",
        "hipMemcpyAsync", "hipMemcpyWithStream", "hipMemcpyPeerAsync", "hipMemcpyAtoHAsync",
        "hipMemsetAsync", "hipMalloc", "hipFree", "hipDeviceSynchronize",
        "hipGetDevicePropertiesR0600"}},
      {"MARKER_CORE_API",
       {"roctxMarkA", "roctxRangePushA", "roctxRangePop", "roctxRangeStartA", "roctxRangeStop"}},
      {"MARKER_NAME_API", {"roctxNameOsThread", "roctxNameHipStream"}},
      {"CODE_OBJECT",
       {"CODE_OBJECT_NONE", "CODE_OBJECT_LOAD", "CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER"}},
      {"KERNEL_DISPATCH",
       {"KERNEL_DISPATCH_NONE", "KERNEL_DISPATCH_ENQUEUE", "KERNEL_DISPATCH_COMPLETE"}},
      {"MEMORY_COPY", {"MEMORY_COPY_NONE"}},
      {"RCCL_API", {"ncclAllReduce", "ncclSend", "ncclGroupEnd", "ncclCommCount"}},
      {"MEMORY_ALLOCATION",
       {"MEMORY_ALLOCATION_NONE", "MEMORY_ALLOCATION_ALLOCATE", "MEMORY_ALLOCATION_FREE"}}};
  return *all;
}

enum Status { not_found = 4, locked = 16, incompatible = 18 };

const Kind* find_kind(Family family, std::uint32_t number) {
  const std::uint32_t index = number - static_cast<std::uint32_t>(family);
  return index < kinds().size() ? &kinds()[index] : nullptr;
}

int give_name(const char* found, const char** name, std::uint64_t* length) {
  *name = found;
  *length = found != nullptr ? std::strlen(found) : 0;
  return found != nullptr ? 0 : not_found;
}

int name_kind(Family family, std::uint32_t number, const char** name, std::uint64_t* length) {
  const Kind* kind = find_kind(family, number);
  return give_name(kind != nullptr ? &kind->name.front() : nullptr, name, length);
}

struct Client {
  std::size_t size;
  int (*initialize)(void (*)(), void*);
  void (*finalize)(void*);
  void* data;
};
using Configure = Client*(std::uint32_t, const char*, std::uint32_t, void*);

enum class State { asleep, starting, running, ended };
std::atomic<State> state{State::asleep};
std::array<Client, 4> clients{};

// Those of local libraries too, but only if there is a global one.
std::vector<Configure*> find_clients(Configure* forced) {
  std::vector<Configure*> found;
  const auto add = [&](void* symbol) {
    auto* configure = reinterpret_cast<Configure*>(symbol);
    if (configure != nullptr && std::ranges::find(found, configure) == found.end()) {
      found.push_back(configure);
    }
  };
  add(reinterpret_cast<void*>(forced));
  if (void* global = dlsym(RTLD_DEFAULT, "rocprofiler_configure")) {
    add(global);
    link_map* map = nullptr;
    dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, static_cast<void*>(&map));
    for (map = map->l_next; map != nullptr; map = map->l_next) {
      void* library = dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD);
      add(library != nullptr ? dlsym(library, "rocprofiler_configure") : nullptr);
    }
  }
  return found;
}

// Nothing is flushed.
void end_sdk() {
  await_device();
  for (Context* context : contexts()) {
    context->is_started = false;
  }
  for (const Client& client : clients) {
    if (client.finalize != nullptr) {
      client.finalize(client.data);
    }
  }
  state = State::ended;
}

void start_sdk(Configure* forced) {
  state = State::starting;
  std::uint32_t priority = 0;
  for (Configure* configure : find_clients(forced)) {
    // Before 1.0 the second word was the SDK's own.
    std::array<std::uint64_t, 3> id{24, 0, 0};
    const Client* client = configure(version(), "stand-in", priority, id.data());
    if (version() < 10000 && id[1] != 0) {
      fail("a client wrote past its name");
    }
    clients.at(priority++) = client != nullptr ? *client : Client{};
  }
  for (const Client& client : clients) {
    if (client.initialize != nullptr) {
      client.initialize([] { fail("a client ended the SDK"); }, client.data);
    }
  }
  start_threads();
  std::atexit(end_sdk);
  state = State::running;
}

Context& context_of(std::uint64_t handle) { return *contexts().at(handle - 1); }

int switch_context(std::uint64_t handle, bool on) {
  if (state == State::ended) {
    fail("a context was switched after the SDK's end");
  }
  if (version() >= 10300 && has_live_queues && !context_of(handle).buffers.empty()) {
    fail("tracing was switched while queues were in use");
  }
  context_of(handle).is_started = on;
  return 0;
}

}  // namespace

std::uint32_t kind_number(Family family, std::string_view name) {
  const auto index = std::ranges::find(kinds(), name, &Kind::name) - kinds().begin();
  return static_cast<std::uint32_t>(family) + static_cast<std::uint32_t>(index);
}

std::int32_t operation_number(std::string_view kind, std::string_view name) {
  const auto& names = std::ranges::find(kinds(), kind, &Kind::name)->operations;
  const auto found = std::ranges::find(names, name);
  return found != names.end() ? static_cast<std::int32_t>(found - names.begin())
                              : (fail("no such operation"), 0);
}

std::uint64_t agent_id(std::uint64_t agent) {
  static const auto base = static_cast<std::uint64_t>(getpid());
  return base + agent;
}

std::uint32_t version() {
  const char* text = std::getenv("STAND_IN_SDK_VERSION");
  return text != nullptr ? static_cast<std::uint32_t>(std::strtoul(text, nullptr, 10)) : 10000;
}

std::uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<std::uint64_t>((time.tv_sec + 3600) * 1'000'000'000 + time.tv_nsec);
}

void fail(const char* why) {
  std::fprintf(stderr, "stand-in SDK: %s\n", why);
  std::abort();
}

std::vector<Context*>& contexts() {
  static auto* all = new std::vector<Context*>;
  return *all;
}

extern "C" {

int rocprofiler_get_version(std::uint32_t* major, std::uint32_t* minor, std::uint32_t* patch) {
  *major = version() / 10000;
  *minor = version() / 100 % 100;
  *patch = version() % 100;
  return 0;
}

int rocprofiler_force_configure(Configure* configure) {
  if (state != State::asleep) {
    return locked;
  }
  setenv("ROCPROFILER_REGISTER_FORCE_LOAD", "1", 1);
  start_sdk(configure);
  return 0;
}

int rocprofiler_set_api_table(const char* name, std::uint64_t, std::uint64_t, void** tables,
                              std::uint64_t) {
  if (state == State::asleep) {
    start_sdk(nullptr);
  }
  fill_table(*static_cast<table*>(tables[0]), name);
  return 0;
}

int rocprofiler_query_callback_tracing_kind_name(std::uint32_t kind, const char** name,
                                                 std::uint64_t* length) {
  return name_kind(Family::callback, kind, name, length);
}

int rocprofiler_query_buffer_tracing_kind_name(std::uint32_t kind, const char** name,
                                               std::uint64_t* length) {
  return name_kind(Family::buffer, kind, name, length);
}

int rocprofiler_query_external_correlation_id_request_kind_name(std::uint32_t kind,
                                                                const char** name,
                                                                std::uint64_t* length) {
  return name_kind(Family::request, kind, name, length);
}

int rocprofiler_query_callback_tracing_kind_operation_name(std::uint32_t kind,
                                                           std::uint32_t operation,
                                                           const char** name,
                                                           std::uint64_t* length) {
  const auto& names = find_kind(Family::callback, kind)->operations;
  return give_name(operation < names.size() ? names[operation] : nullptr, name, length);
}

// HIP sees only the second GPU, which keeps its index.
int rocprofiler_query_available_agents(int agent_version,
                                       int (*visit)(int, const void**, std::size_t, void*),
                                       std::size_t size, void* data) {
  using Agent = std::array<std::uint64_t, 312 / 8>;
  if (agent_version != 1 || size > sizeof(Agent)) {
    return incompatible;
  }
  std::array<Agent, 3> agents{};
  std::array<const void*, 3> pointers{};
  for (std::uint64_t index = 0; index < agents.size(); ++index) {
    const auto put = [&](std::size_t offset, auto value) {
      std::memcpy(reinterpret_cast<char*>(agents[index].data()) + offset, &value, sizeof value);
    };
    put(0, sizeof(Agent));
    put(8, agent_id(index));
    put(16, index == 0 ? 1U : 2U);
    put(64, 64U);
    put(72, 104U);
    put(248, &*"gfx90a");
    put(264, index == 0 ? &*"AMD EPYC" : &*"AMD Instinct MI250X");
    put(288, static_cast<std::uint32_t>(index == 0 ? 0 : index - 1));
    put(292, index == 2 ? 0xFU : 0x1U);
    put(296, 0xA0 + index);
    pointers[index] = agents[index].data();
  }
  return visit(agent_version, pointers.data(), pointers.size(), data);
}

int rocprofiler_create_context(std::uint64_t* handle) {
  if (state != State::starting) {
    return locked;
  }
  contexts().push_back(new Context);
  *handle = contexts().size();
  return 0;
}

int rocprofiler_start_context(std::uint64_t handle) { return switch_context(handle, true); }
int rocprofiler_stop_context(std::uint64_t handle) { return switch_context(handle, false); }

int rocprofiler_create_buffer(std::uint64_t, std::size_t, std::size_t watermark, int policy,
                              decltype(Buffer::deliver) deliver, void* data, Buffer** handle) {
  if (policy != 2) {
    fail("a buffer would discard records");
  }
  *handle = state == State::starting ? new Buffer{watermark, deliver, data} : nullptr;
  return *handle != nullptr ? 0 : locked;
}

int rocprofiler_flush_buffer(Buffer* buffer) {
  if (state == State::ended) {
    fail("a buffer was flushed after the SDK's end");
  }
  flush(*buffer);
  return 0;
}

int rocprofiler_configure_buffer_tracing_service(std::uint64_t handle, std::uint32_t kind,
                                                 const std::int32_t*, std::size_t, Buffer* buffer) {
  if (state != State::starting) {
    return locked;
  }
  context_of(handle).buffers[kind] = buffer;
  return 0;
}

int rocprofiler_configure_callback_tracing_service(std::uint64_t handle, std::uint32_t kind,
                                                   const std::int32_t* operations,
                                                   std::size_t count,
                                                   decltype(Service::callback) callback,
                                                   void* data) {
  if (state != State::starting) {
    return locked;
  }
  context_of(handle).services[kind] = {{operations, operations + count}, callback, data};
  return 0;
}

int rocprofiler_configure_external_correlation_id_request_service(std::uint64_t handle,
                                                                  const std::uint32_t* requests,
                                                                  std::size_t count,
                                                                  decltype(Context::answer) answer,
                                                                  void* data) {
  if (state != State::starting) {
    return locked;
  }
  Context& context = context_of(handle);
  context.requests = {requests, requests + count};
  context.answer = answer;
  context.answer_data = data;
  return 0;
}

// It shows in the records of every client that has no id of its own.
int rocprofiler_push_external_correlation_id(std::uint64_t, std::uint64_t, std::uint64_t id) {
  pushed_id = id;
  return 0;
}

int rocprofiler_get_timestamp(std::uint64_t* time) {
  *time = now();
  return 0;
}
}

}  // namespace stand_in
