// Builds a plugin's table from a class:
//
//   class Backend {
//   public:
//     static void probe(std::uint32_t flags, std::string& library);  // Throws if unavailable.
//     explicit Backend(const tracebay_plugin_options& options);
//     tracebay_status start();  // TRACEBAY_OK or TRACEBAY_ARMED.
//     void flush();
//     void stop();
//   };
//
// Each reports a failure by throwing sdk::Error. extensions.hpp lists the optional members.
#pragma once

#include <tracebay/plugin.h>

#include <cstdint>
#include <string>
#include <tracebay/sdk/extensions.hpp>
#include <tracebay/sdk/guard.hpp>

namespace tracebay::sdk {

template <typename Backend>
constexpr tracebay_plugin plugin_table(
    const char* name, const char* version, std::uint64_t flags = 0,
    const void* (*get_extension)(const char*) = find_extension<Backend>) {
  return {
      .size = sizeof(tracebay_plugin),
      .abi_version = TRACEBAY_ABI_VERSION,
      .name = name,
      .version = version,
      .flags = flags,
      .probe =
          [](std::uint32_t probe_flags, tracebay_message* library, tracebay_message* message) {
            std::string found;
            const tracebay_status status =
                guard(message, [&] { Backend::probe(probe_flags, found); });
            set_text(library, found);
            return status;
          },
      .create =
          [](const tracebay_plugin_options* options, void** instance, tracebay_message* message) {
            prepare_for_foreign_exceptions();
            return guard(message, [&] { *instance = new Backend(*options); });
          },
      .start =
          [](void* instance, tracebay_message* message) {
            return guard(message, [&] { return static_cast<Backend*>(instance)->start(); });
          },
      .flush =
          [](void* instance, tracebay_message* message) {
            return guard(message, [&] { static_cast<Backend*>(instance)->flush(); });
          },
      .stop =
          [](void* instance, tracebay_message* message) {
            return guard(message, [&] { static_cast<Backend*>(instance)->stop(); });
          },
      .destroy = [](void* instance) { delete static_cast<Backend*>(instance); },
      .get_extension = get_extension,
  };
}

// What tracebay_plugin_entry returns.
constexpr const tracebay_plugin* table_for_host(const tracebay_plugin& table,
                                                std::uint32_t host_abi_version) {
  return TRACEBAY_VERSION_MAJOR(host_abi_version) == TRACEBAY_VERSION_MAJOR(TRACEBAY_ABI_VERSION)
             ? &table
             : nullptr;
}

// For a backend that has no settings.
inline void refuse_settings(const tracebay_plugin_options& options) {
  if (options.setting_count != 0) {
    throw Error(
        TRACEBAY_INVALID_ARGUMENT,
        std::string("unknown setting \"") + options.settings[0].key + "\"; this backend has none");
  }
}

}  // namespace tracebay::sdk
