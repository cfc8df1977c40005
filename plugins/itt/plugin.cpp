// The ITT backend's entries. Each library has its own copy of ITT, which opens this file at its
// first call.
#include <tracebay/plugin.h>

#include <array>
#include <tracebay/sdk/injection.hpp>

#include "hooks.hpp"

namespace tracebay::itt {
namespace {

struct Backend : sdk::InjectedBackend {
  static constexpr std::array<const char*, 2> exported_symbols{"__itt_api_init", nullptr};
  static constexpr std::array<tracebay_setting_help, 0> settings_help{};

  explicit Backend(const tracebay_plugin_options& options)
      : InjectedBackend(options, "INTEL_LIBITTNOTIFY64", current_session) {}
};

// Libraries such as oneDNN report every call on every thread to any collector.
constexpr tracebay_plugin table =
    sdk::plugin_table<Backend>("itt", TRACEBAY_RELEASE, TRACEBAY_PLUGIN_OFF_BY_DEFAULT);

}  // namespace
}  // namespace tracebay::itt

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" TRACEBAY_EXPORT void __itt_api_init(const tracebay::itt::Copy* copy, int /*groups*/) {
  tracebay::sdk::prepare_for_foreign_exceptions();
  tracebay::itt::fill_slots(*copy);
}

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t host_abi_version) {
  return tracebay::sdk::table_for_host(tracebay::itt::table, host_abi_version);
}
