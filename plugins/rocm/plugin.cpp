// The ROCm backend's entries and lifecycle.
#include <tracebay/plugin.h>

#include <array>
#include <string>
#include <tracebay/sdk/plugin_table.hpp>
#include <tracebay/sdk/settings.hpp>
#include <tracebay/sdk/settling.hpp>

#include "callbacks.hpp"
#include "client.hpp"
#include "obstacle.hpp"
#include "registration.hpp"
#include "rocprofiler.hpp"
#include "roctx.hpp"
#include "session.hpp"

namespace tracebay::rocm {
namespace {

void require_installation() {
  if (!registration::seems_installed()) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, "no AMD GPU driver, and no ROCm");
  }
}

class Backend {
public:
  static constexpr std::array<const char*, 2> exported_symbols{"rocprofiler_configure", nullptr};
  static constexpr auto settings_help = std::to_array<tracebay_setting_help>({
      {"all_api_calls", "false", "Records every call of HIP's runtime, which slows each one."},
  });

  static void probe(std::uint32_t flags, std::string& library) {
    library = sdk::mapped_path(sdk_prefix).value_or("");
    require_installation();
    if ((flags & TRACEBAY_PROBE_THOROUGH) != 0) {
      const sdk::VendorLibrary found = registration::open_installed_sdk();
      library = "rocprofiler-sdk " + version_text(require_known_version(found)) + " (" +
                found.path() + ')';
    }
  }

  explicit Backend(const tracebay_plugin_options& options)
      : context_(options),
        flight_(options),
        path_(options.path),
        begins_paused_((options.flags & TRACEBAY_CREATE_PAUSED) != 0) {
    sdk::read_settings(options, {{"all_api_calls", &all_calls_}});
    if ((options.flags & TRACEBAY_CREATE_DRY) == 0 && context_.is_offered()) {
      client::enlist(all_calls_);
      registration::join(path_);
    }
  }

  void prepare_launch(const tracebay_launcher& launcher) const {
    registration::preload_hook(path_, launcher);
  }

  tracebay_status start() {
    context_.require();
    if (callbacks::is_child_of_gpu_user()) {
      throw sdk::Error(TRACEBAY_UNAVAILABLE, "this process was forked from one that used ROCm");
    }
    require_installation();
    obstacle::catch_from(registration::require_hip_to_register);
    if (const sdk::Error* error = obstacle::first) {
      // The host passes over a backend that is unavailable at the start, unless it was named.
      context_.warn("the program has loaded ROCm, which cannot be traced: " +
                    std::string(error->what()));
      throw *error;
    }
    if (registration::came_late()) {
      context_.warn(
          "the program started ROCm before the first session was created. Kernels on the queues "
          "that it had made by then are not recorded, and those that it had loaded may lack their "
          "names. Use tracebay record, or create the session before the first HIP call");
    }
    roctx::listen_to_old_library();
    if (!begins_paused_) {
      client::set_tracing(true);
    }
    session_ = &current_session.start(context_, flight_, all_calls_, !begins_paused_);
    if (callbacks::gpu_user == 0) {
      return TRACEBAY_ARMED;
    }
    session_->attach(*client::catalog());
    return TRACEBAY_OK;
  }

  void flush() const {
    roctx::listen_to_old_library();
    client::flush();
    session_->show_unfinished();
  }

  void settle(const tracebay_settle_request& request) const {
    if (sdk::is_for_stop(request)) {
      session_->refuse_launches();
    }
    const std::uint64_t launched = session_->launches().launched();
    sdk::poll_for(request.timeout_ns, [&] {
      client::flush();
      return session_->launches().delivered() >= launched;
    });
  }

  void pause(const tracebay_settle_request& request) const {
    session_->refuse_launches();
    client::set_tracing(false);
    settle(request);
    session_->close_window();
    session_->show_unfinished();  // Nothing, since its end would not be seen.
  }

  void resume() const {
    session_->open_window();
    client::set_tracing(true);
  }

  static bool ran_unseen() { return client::catalog() == nullptr && registration::has_hip(); }

  void stop() {
    session_->show_unfinished();
    session_->end();
    session_ = nullptr;
    current_session.stop();
    client::set_tracing(false);
    if (ran_unseen() && obstacle::first == nullptr) {
      registration::require_hip_to_register();
    }
  }

  static void on_first_record() { current_session.wake(); }

  void continue_in_child(bool still_armed) const {
    client::continue_in_child();
    if (session_ != nullptr) {
      current_session.continue_in_child(still_armed && callbacks::gpu_user == 0);
    }
  }

private:
  sdk::Context context_;
  sdk::Flight flight_;
  std::string path_;
  bool begins_paused_;
  bool all_calls_ = false;
  Session* session_ = nullptr;
};

// What the program's own exit handlers launch comes with the SDK's last flush.
constexpr tracebay_plugin table =
    sdk::plugin_table<Backend>("rocm", TRACEBAY_RELEASE, TRACEBAY_PLUGIN_STOPS_LATE);

}  // namespace
}  // namespace tracebay::rocm

extern "C" TRACEBAY_EXPORT const tracebay::rocm::api::ClientFunctions* rocprofiler_configure(
    std::uint32_t version, const char* /*version_text*/, std::uint32_t /*priority*/,
    tracebay::rocm::api::ClientId* id) {
  return tracebay::rocm::client::configure(version, id);
}

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t host_abi_version) {
  return tracebay::sdk::table_for_host(tracebay::rocm::table, host_abi_version);
}
