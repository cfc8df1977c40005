// The entry of the Intel XPU backend.
#include <tracebay/plugin.h>

#include <string>
#include <tracebay/sdk/plugin_table.hpp>

#include "level_zero.hpp"
#include "search.hpp"
#include "tracer.hpp"

namespace tracebay::xpu {
namespace {

// PTI gives up on oneCCL's collectives if, when it is loaded, the variable names another collector.
void reclaim_itt_variable(const Session& session) {
  if (session.sink.wants(TRACEBAY_KIND_COMMUNICATION) &&
      sdk::environment(itt_variable).ends_with("/itt.so") &&
      sdk::guard(nullptr, [&] { require_pti(session.settings.library); }) == TRACEBAY_OK) {
    unsetenv(itt_variable);
    session.sink.warn(
        "it needs ITT for collectives, so the backend itt gets nothing. Leave xpu or the activity "
        "communication out to have it the other way");
  }
}

class Backend {
public:
  static constexpr auto settings_help = help_for_settings;

  static void probe(std::uint32_t flags, std::string& library) {
    library = require_pti("");
    if ((flags & TRACEBAY_PROBE_THOROUGH) == 0) {
      if (!has_gpu_driver()) {
        throw sdk::Error(TRACEBAY_UNAVAILABLE, "no Level Zero GPU driver is installed");
      }
      return;
    }
    Pti pti(library);
    library = "PTI " + pti.version() + " (" + library + ')';
    pti.require_supported();
    const sdk::VendorLibrary loader = open_loader(folder_of(pti.path()));
    pti.load_core();
    find_gpus(loader);
  }

  explicit Backend(const tracebay_plugin_options& options)
      : session_{sdk::Sink(options), read_settings(options),
                 (options.flags & TRACEBAY_CREATE_PAUSED) != 0},
        dry_((options.flags & TRACEBAY_CREATE_DRY) != 0) {
    if (!dry_) {
      reclaim_itt_variable(session_);
      Tracer::instance().enlist(session_);
    }
  }
  ~Backend() {
    if (!dry_) {
      Tracer::instance().dismiss(session_);
    }
  }
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  tracebay_status start() { return Tracer::instance().start(session_); }
  static void flush() { Tracer::instance().flush(); }
  static void settle(const tracebay_settle_request& request) { Tracer::instance().settle(request); }
  static bool ran_unseen() { return Tracer::instance().may_have_missed_level_zero(); }
  static void stop() { Tracer::instance().stop(); }

  void pause(const tracebay_settle_request& request) {
    settle(request);
    Tracer::instance().set_paused(session_, true);
  }
  void resume() { Tracer::instance().set_paused(session_, false); }

  void prepare_launch(const tracebay_launcher& launcher) const {
    HookLibrary::prepare_launch(session_.settings, launcher);
  }

  void push_correlation(std::uint32_t scope, std::uint64_t id) const {
    Tracer::instance().collector()->push(session_.sink, scope, id);
  }
  static void pop_correlation(std::uint32_t scope) { Tracer::instance().collector()->pop(scope); }

private:
  Session session_;
  bool dry_;
};

constexpr tracebay_plugin table = sdk::plugin_table<Backend>("xpu", TRACEBAY_RELEASE);

}  // namespace
}  // namespace tracebay::xpu

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t host_abi_version) {
  return tracebay::sdk::table_for_host(tracebay::xpu::table, host_abi_version);
}
