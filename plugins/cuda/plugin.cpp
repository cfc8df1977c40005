// The CUDA backend's entry and lifecycle: it attaches once CUDA runs in the process.
#include <dlfcn.h>
#include <tracebay/plugin.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>
#include <tracebay/sdk/plugin_table.hpp>
#include <tracebay/sdk/vendor_library.hpp>
#include <utility>

#include "driver.hpp"
#include "tracer.hpp"

namespace tracebay::cuda {
namespace {

// The driver loads the file named here, and calls its InitializeInjection, inside the first cuInit.
constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

class Backend;

// A forked child takes a new one, since the lock may have been held.
struct Rendezvous {
  std::mutex mutex;
  Backend* armed = nullptr;
  const Rendezvous* parents = nullptr;  // Keeps them reachable, for leak checkers.
};

Rendezvous*& rendezvous() {
  static auto* current = new Rendezvous;
  return current;
}

constinit std::atomic<pid_t> process_with_cuda{0};
constinit std::atomic<Tracer*> tracer{nullptr};

class Backend {
public:
  static constexpr std::array<const char*, 2> exported_symbols{"InitializeInjection", nullptr};
  static constexpr auto settings_help = Settings::help;

  static void probe(std::uint32_t flags, std::string& library) {
    library = sdk::mapped_path("libcupti").value_or("");
    if ((flags & TRACEBAY_PROBE_THOROUGH) != 0) {
      driver::require_device();
      library = Cupti::open().description;
    } else if (!driver::seems_installed()) {
      throw sdk::Error(TRACEBAY_UNAVAILABLE, "no NVIDIA driver");
    }
  }

  explicit Backend(const tracebay_plugin_options& options)
      : session_{sdk::Context(options), sdk::Flight(options), Settings::of(options)},
        path_(options.path),
        paused_((options.flags & TRACEBAY_CREATE_PAUSED) != 0 && !stays_on_in_pauses()) {
    if ((options.flags & TRACEBAY_CREATE_DRY) == 0) {
      setenv(injection_variable, path_.c_str(), 0);
    }
  }

  void prepare_launch(const tracebay_launcher& launcher) const {
    launcher.set_variable(launcher.context, injection_variable, path_.c_str(),
                          TRACEBAY_VARIABLE_DEFAULT);
  }

  tracebay_status start() {
    if (process_with_cuda != 0 && process_with_cuda != getpid()) {
      throw sdk::Error(TRACEBAY_UNAVAILABLE, "this process was forked from one that used CUDA");
    }
    // Before the lock, which the driver takes inside cuInit.
    const bool is_running = driver::is_running();
    const std::scoped_lock lock(rendezvous()->mutex);
    if (!is_running && process_with_cuda == 0) {
      rendezvous()->armed = this;
      return TRACEBAY_ARMED;
    }
    attach(/*from_the_start=*/false);
    return TRACEBAY_OK;
  }

  // Under the rendezvous's lock.
  void attach_late() {
    tracebay_message failure{};
    const tracebay_status status =
        sdk::guard(&failure, [this] { attach(/*from_the_start=*/true); });
    if (status != TRACEBAY_OK) {
      session_.sink.set_state(status, failure.text);
    }
  }

  void flush() const {
    if (attached_) {
      tracer.load()->flush();
    }
  }

  void pause(const tracebay_settle_request& request) {
    if (stays_on_in_pauses()) {
      return settle(request);
    }
    const std::scoped_lock lock(rendezvous()->mutex);
    paused_ = true;
    if (attached_.exchange(false)) {
      tracer.load()->pause(request.timeout_ns);
    }
  }

  void resume() {
    const std::scoped_lock lock(rendezvous()->mutex);
    if (std::exchange(paused_, false) && has_seen_cuda_) {
      attach(/*from_the_start=*/false);
    } else if (attached_ && session_.settings.profiler_api) {
      tracer.load()->leave_out_earlier_work();
    }
  }

  void push_correlation(std::uint32_t scope, std::uint64_t id) const {
    if (attached_) {
      tracer.load()->push(scope, id);
    }
  }
  void pop_correlation(std::uint32_t scope) const {
    if (attached_) {
      tracer.load()->pop(scope);
    }
  }
  void name_stream(std::string_view api, std::uint64_t handle, const char* name) const {
    if (attached_ && api == "cuda") {
      tracer.load()->name_stream(handle, name);
    }
  }

  void settle(const tracebay_settle_request& request) const {
    if (attached_) {
      tracer.load()->settle(request);
    }
  }

  // With our file named in the variable, the driver would have called it.
  static bool ran_unseen() {
    const char* path = std::getenv(injection_variable);
    return (path == nullptr || !std::string_view(path).ends_with("/cuda.so")) &&
           driver::is_mapped();
  }

  void stop() {
    std::unique_lock lock(rendezvous()->mutex);
    const bool was_armed = std::exchange(rendezvous()->armed, nullptr) != nullptr;
    lock.unlock();
    if (attached_.exchange(false)) {
      tracer.load()->stop();
    } else if (was_armed && driver::is_running() && process_with_cuda == 0) {
      throw sdk::Error(TRACEBAY_FAILED,
                       std::string("CUDA started without loading Tracebay, because ") +
                           injection_variable + " is \"" + sdk::environment(injection_variable) +
                           "\". Unset it, or start the session after the first CUDA call");
    }
  }

  void continue_in_child(bool still_armed) {
    const bool stays_armed = still_armed && rendezvous()->armed == this && process_with_cuda == 0;
    rendezvous() = new Rendezvous{.armed = stays_armed ? this : nullptr, .parents = rendezvous()};
  }

private:
  // With links, the program's threads call CUPTI for each range.
  [[nodiscard]] bool stays_on_in_pauses() const {
    return session_.settings.profiler_api || needs_links(session_.sink);
  }

  void attach(bool from_the_start) {
    process_with_cuda = getpid();
    has_seen_cuda_ = true;
    if (paused_) {
      return session_.sink.set_state(
          TRACEBAY_OK);  // CUPTI is not even loaded, so this costs nothing.
    }
    if (tracer == nullptr) {
      tracer = new Tracer;
    }
    tracer.load()->start(session_, from_the_start);
    attached_ = true;
    if (!std::exchange(has_attached_before_, true)) {
      session_.sink.set_state(TRACEBAY_OK);
      // After the host's handler, which set_state has registered, so that this one runs first.
      std::atexit([] { tracer.load()->note_exit(); });
    }
  }

  Session session_;
  std::string path_;
  std::atomic<bool> attached_{false};
  // Under the rendezvous's lock:
  bool paused_;
  bool has_seen_cuda_ = false;
  bool has_attached_before_ = false;
};

// NVIDIA's OpenCL driver obeys the same variable, but CUPTI cannot trace it.
bool is_in_opencl_driver(const void* address) {
  Dl_info library{};
  return dladdr(address, &library) != 0 &&
         std::string_view(library.dli_fname).find("libnvidia-opencl") != std::string_view::npos;
}

void on_injection(const void* caller) {
  if (is_in_opencl_driver(caller)) {
    return;
  }
  const std::scoped_lock lock(rendezvous()->mutex);
  process_with_cuda = getpid();
  if (Backend* armed = std::exchange(rendezvous()->armed, nullptr)) {
    armed->attach_late();
  }
}

constexpr tracebay_plugin table = sdk::plugin_table<Backend>("cuda", TRACEBAY_RELEASE);

}  // namespace
}  // namespace tracebay::cuda

// Any result but 1 would make the program's cuInit fail.
extern "C" TRACEBAY_EXPORT int InitializeInjection() {
  tracebay::sdk::guard(
      nullptr, [caller = __builtin_return_address(0)] { tracebay::cuda::on_injection(caller); });
  return 1;
}

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t host_abi_version) {
  return tracebay::sdk::table_for_host(tracebay::cuda::table, host_abi_version);
}
