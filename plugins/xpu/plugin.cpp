// The entry of the Intel XPU backend.
#include <tracebay/plugin.h>

#include <string>
#include <string_view>
#include <tracebay/sdk/plugin_table.hpp>
#include <tracebay/sdk/settling.hpp>

#include "level_zero.hpp"
#include "search.hpp"
#include "tracer.hpp"

namespace tracebay::xpu {
namespace {

class Backend {
public:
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
      : session_{sdk::Sink(options), read_settings(options)},
        dry_((options.flags & TRACEBAY_CREATE_DRY) != 0) {
    if (!dry_) {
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

  static const Session& session_of(void* instance) {
    return static_cast<Backend*>(instance)->session_;
  }

private:
  Session session_;
  bool dry_;
};

constexpr tracebay_launch_extension launch{
    .size = sizeof(tracebay_launch_extension),
    .prepare = [](void* instance, const tracebay_launcher* launcher, tracebay_message* message) {
      return sdk::guard(message, [&] {
        HookLibrary::prepare_launch(Backend::session_of(instance).settings, *launcher);
        return TRACEBAY_OK;
      });
    }};

constexpr tracebay_correlation_extension correlation{
    .size = sizeof(tracebay_correlation_extension),
    .push =
        [](void* instance, std::uint32_t scope, std::uint64_t id) {
          sdk::guard(nullptr, [&] {
            Tracer::instance().collector()->push(Backend::session_of(instance).sink, scope, id);
            return TRACEBAY_OK;
          });
        },
    .pop =
        [](void* /*instance*/, std::uint32_t scope) {
          sdk::guard(nullptr, [&] {
            Tracer::instance().collector()->pop(scope);
            return TRACEBAY_OK;
          });
        }};

const void* get_extension(const char* name) {
  const std::string_view wanted = name;
  if (wanted == TRACEBAY_EXTENSION_LAUNCH) {
    return &launch;
  }
  if (wanted == TRACEBAY_EXTENSION_STOP) {
    return &sdk::stop_extension<Backend>;
  }
  return wanted == TRACEBAY_EXTENSION_CORRELATION ? &correlation : nullptr;
}

constexpr tracebay_plugin table =
    sdk::plugin_table<Backend>("xpu", TRACEBAY_RELEASE, 0, get_extension);

}  // namespace
}  // namespace tracebay::xpu

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t host_abi_version) {
  const bool compatible =
      TRACEBAY_VERSION_MAJOR(host_abi_version) == TRACEBAY_VERSION_MAJOR(TRACEBAY_ABI_VERSION);
  return compatible ? &tracebay::xpu::table : nullptr;
}
