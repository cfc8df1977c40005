#include "client.hpp"

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "callbacks.hpp"
#include "collectives.hpp"
#include "obstacle.hpp"
#include "rocprofiler.hpp"
#include "session.hpp"

namespace tracebay::rocm::client {
namespace {

// Contexts, buffers and services can be made only while the SDK starts.
struct Client {
  Client(const sdk::VendorLibrary& library, bool all_calls);

  // Gives the names of all the kind's operations. Without `is_chosen`, each is subscribed to.
  std::vector<std::string> subscribe(std::uint64_t context, std::string_view kind_name,
                                     api::CallbackFunction* callback,
                                     const std::function<bool(const std::string&)>& is_chosen = {});
  void watch_program();
  void watch_work();

  const bool traces_throughout;
  const Rocprofiler sdk;
  Catalog catalog;
  // What the SDK tells only once must be heard between sessions too, so that has its own context.
  std::uint64_t program = 0;
  std::uint64_t work = 0;
  std::uint64_t buffer = 0;
};

Client::Client(const sdk::VendorLibrary& library, bool all_calls)
    : traces_throughout(must_trace_throughout(require_known_version(library))),
      sdk(library),
      catalog{
          .agents = sdk.agents(), .has_all_calls = all_calls, .get_timestamp = sdk.get_timestamp} {
  watch_program();
  watch_work();
}

std::vector<std::string> Client::subscribe(
    std::uint64_t context, std::string_view kind_name, api::CallbackFunction* callback,
    const std::function<bool(const std::string&)>& is_chosen) {
  const std::uint32_t kind = Rocprofiler::find_kind(sdk.callback_kind_name, kind_name);
  std::vector<std::string> names = sdk.operations(kind);
  // An empty list means all. For allocations, SDK 1.0 gets any other list wrong.
  std::vector<std::int32_t> chosen;
  for (std::size_t number = 0; number < names.size() && is_chosen; ++number) {
    if (!names[number].empty() && is_chosen(names[number])) {
      chosen.push_back(static_cast<std::int32_t>(number));
    }
  }
  if (is_chosen && chosen.empty()) {
    throw sdk::Error(TRACEBAY_FAILED,
                     "rocprofiler-sdk has no known operation of " + std::string(kind_name));
  }
  Rocprofiler::check(
      sdk.trace_to_callback(context, kind, chosen.data(), chosen.size(), callback, &catalog),
      "trace " + std::string(kind_name));
  return names;
}

void Client::watch_program() {
  Rocprofiler::check(sdk.create_context(&program), "make a context");
  subscribe(program, "CODE_OBJECT", callbacks::on_symbol, [](const std::string& name) {
    return name.ends_with("DEVICE_KERNEL_SYMBOL_REGISTER");
  });
  catalog.allocations = subscribe(program, "MEMORY_ALLOCATION", callbacks::on_allocation);
  catalog.markers = subscribe(program, "MARKER_CORE_API", callbacks::on_marker);
  catalog.namings = subscribe(program, "MARKER_NAME_API", callbacks::on_naming);
}

void Client::watch_work() {
  Rocprofiler::check(sdk.create_context(&work), "make a context");
  for (std::string& name :
       subscribe(work, "HIP_RUNTIME_API", callbacks::on_hip_call, [this](const std::string& call) {
         return catalog.has_all_calls || HipCall(call).is_usual();
       })) {
    catalog.hip_calls.emplace_back(std::move(name));
  }
  catalog.rccl_calls = subscribe(work, "RCCL_API", callbacks::on_rccl_call, find_collective);
  subscribe(work, "KERNEL_DISPATCH", callbacks::on_enqueue,
            [](const std::string& name) { return name.ends_with("ENQUEUE"); });

  catalog.copy_request = Rocprofiler::find_kind(sdk.request_kind_name, "MEMORY_COPY");
  const std::array requests{Rocprofiler::find_kind(sdk.request_kind_name, "KERNEL_DISPATCH"),
                            catalog.copy_request};
  Rocprofiler::check(
      sdk.answer_requests(work, requests.data(), requests.size(), callbacks::on_launch, &catalog),
      "ask for the streams of work");

  constexpr std::size_t buffer_bytes = std::size_t{256} << 10U;
  constexpr int lossless = 2;
  Rocprofiler::check(sdk.create_buffer(work, buffer_bytes, buffer_bytes / 2, lossless,
                                       callbacks::on_buffer, &catalog, &buffer),
                     "make a buffer");
  catalog.kernel_record = Rocprofiler::find_kind(sdk.buffer_kind_name, "KERNEL_DISPATCH");
  catalog.copy_record = Rocprofiler::find_kind(sdk.buffer_kind_name, "MEMORY_COPY");
  for (const std::uint32_t kind : {catalog.kernel_record, catalog.copy_record}) {
    Rocprofiler::check(sdk.trace_to_buffer(work, kind, nullptr, 0, buffer), "record work");
  }
}

constinit std::atomic<bool> is_enlisted{false};
constinit std::atomic<bool> wants_all_calls{false};
constinit std::atomic<const Client*> instance{nullptr};

// Keeps our calls of the SDK apart from its end. No callback takes it.
constinit std::mutex turn;
constinit bool wants_tracing = false;
constinit bool is_tracing = false;
constinit bool has_ended = false;

// In turn, as is the next.
void apply_tracing() {
  const Client* client = instance;
  if (client == nullptr || has_ended) {
    return;
  }
  if (const bool on = wants_tracing || client->traces_throughout; on != is_tracing) {
    Rocprofiler::check((on ? client->sdk.start_context : client->sdk.stop_context)(client->work),
                       on ? "start tracing" : "stop tracing");
    is_tracing = on;
  }
}

void flush_in_turn() {
  const Client* client = instance;
  if (client != nullptr && !has_ended) {
    Rocprofiler::check(client->sdk.flush_buffer(client->buffer), "flush");
    if (Session* session = current_session.started()) {
      session->sample_clock();
    }
  }
}

// The function that it is given is never called: that can end the SDK for every client.
int initialize(void* /*end_the_sdk*/, void* /*data*/) {
  obstacle::catch_from([] {
    const auto library = sdk::VendorLibrary::mapped(sdk_prefix);
    if (!library) {
      throw sdk::Error(TRACEBAY_UNAVAILABLE, std::string("the SDK is not named ") + sdk_prefix);
    }
    const std::scoped_lock lock(turn);
    const Client* client = instance = new Client(*library, wants_all_calls);
    Rocprofiler::check(client->sdk.start_context(client->program), "start tracing");
    apply_tracing();
  });
  return 0;
}

// The SDK flushes nothing by itself.
void finalize(void* /*data*/) {
  if (!callbacks::is_child_of_gpu_user()) {
    const std::scoped_lock lock(turn);
    sdk::guard(nullptr, flush_in_turn);
    has_ended = true;
  }
}

}  // namespace

void enlist(bool all_calls) {
  wants_all_calls = all_calls;
  is_enlisted = true;
}

const api::ClientFunctions* configure(std::uint32_t version, api::ClientId* id) {
  static constinit api::ClientFunctions functions{sizeof functions, initialize, finalize, nullptr};
  // Before 1.0 the id was shorter.
  if (!is_enlisted || version < api::version(1, 0) || version >= api::version(2, 0)) {
    return nullptr;
  }
  id->name = "Tracebay";
  return &functions;
}

const Catalog* catalog() {
  const Client* client = instance;
  return client != nullptr ? &client->catalog : nullptr;
}

void set_tracing(bool on) {
  const std::scoped_lock lock(turn);
  wants_tracing = on;
  apply_tracing();
}

void flush() {
  const std::scoped_lock lock(turn);
  flush_in_turn();
}

void continue_in_child() { std::construct_at(&turn); }

}  // namespace tracebay::rocm::client
