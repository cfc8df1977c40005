// The NVTX backend's entries. Each library has its own copy of NVTX, which opens this file at its
// first call.
#include <tracebay/plugin.h>

#include <array>
#include <tracebay/sdk/injection.hpp>

#include "hooks.hpp"

namespace tracebay::nvtx {
namespace {

struct Backend : sdk::InjectedBackend {
  static constexpr std::array<const char*, 3> exported_symbols{
      "InitializeInjectionNvtx2", "InitializeInjectionNvtxExtension", nullptr};
  static constexpr std::array<tracebay_setting_help, 0> settings_help{};

  explicit Backend(const tracebay_plugin_options& options)
      : InjectedBackend(options, "NVTX_INJECTION64_PATH", current_session) {}
};

constexpr tracebay_plugin table = sdk::plugin_table<Backend>("nvtx", TRACEBAY_RELEASE);

}  // namespace
}  // namespace tracebay::nvtx

// Both give 1 for success.
extern "C" TRACEBAY_EXPORT int InitializeInjectionNvtx2(const void* (*get_table)(std::uint32_t)) {
  tracebay::sdk::prepare_for_foreign_exceptions();
  const auto* modules = static_cast<const tracebay::nvtx::api::Modules*>(get_table(1));
  if (modules != nullptr) {
    tracebay::nvtx::fill_slots(*modules);
  }
  return modules != nullptr ? 1 : 0;
}

extern "C" TRACEBAY_EXPORT int InitializeInjectionNvtxExtension(
    const tracebay::nvtx::api::Extension* extension) {
  tracebay::nvtx::fill_slots(*extension);
  return 1;
}

const tracebay_plugin* tracebay_plugin_entry(std::uint32_t host_abi_version) {
  return tracebay::sdk::table_for_host(tracebay::nvtx::table, host_abi_version);
}
