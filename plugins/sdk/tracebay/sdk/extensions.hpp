// Builds a plugin's extensions from those of these members that its class has:
//
//   // Launch. The list ends with a null, and is optional.
//   void prepare_launch(const tracebay_launcher& launcher);
//   static constexpr std::array<const char*, N> exported_symbols;
//   // Settings.
//   static constexpr std::array<tracebay_setting_help, N> settings_help;
//   // Correlation.
//   void push_correlation(std::uint32_t scope, std::uint64_t id);
//   void pop_correlation(std::uint32_t scope);
//   void name_stream(std::string_view api, std::uint64_t handle, const char* name);  // Optional.
//   // Companion. The last two are optional.
//   void on_first_record();
//   bool wants_stacks();
//   std::size_t read_stack(std::span<tracebay_id> frames);
//   // Stop. The second neither allocates nor locks.
//   void settle(const tracebay_settle_request& request);
//   static bool ran_unseen();
//   // Pause.
//   void pause(const tracebay_settle_request& request);
//   void resume();
//   // Fork.
//   void continue_in_child(bool still_armed);
#pragma once

#include <tracebay/plugin.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <tracebay/sdk/guard.hpp>

namespace tracebay::sdk {

template <typename Backend>
inline constexpr tracebay_launch_extension launch_extension{
    .size = sizeof(tracebay_launch_extension),
    .exports = []() -> const char* const* {
      if constexpr (requires { Backend::exported_symbols; }) {
        return Backend::exported_symbols.data();
      }
      return nullptr;
    }(),
    .prepare =
        [](void* instance, const tracebay_launcher* launcher, tracebay_message* message) {
          return guard(message,
                       [&] { static_cast<Backend*>(instance)->prepare_launch(*launcher); });
        }};

template <typename Backend>
inline constexpr tracebay_settings_extension settings_extension{
    .size = sizeof(tracebay_settings_extension),
    .settings = Backend::settings_help.data(),
    .setting_count = Backend::settings_help.size()};

template <typename Backend>
inline constexpr tracebay_correlation_extension correlation_extension{
    .size = sizeof(tracebay_correlation_extension),
    .push =
        [](void* instance, std::uint32_t scope, std::uint64_t id) {
          guard(nullptr, [&] { static_cast<Backend*>(instance)->push_correlation(scope, id); });
        },
    .pop =
        [](void* instance, std::uint32_t scope) {
          guard(nullptr, [&] { static_cast<Backend*>(instance)->pop_correlation(scope); });
        },
    .name_stream =
        []([[maybe_unused]] void* instance, [[maybe_unused]] const char* api,
           [[maybe_unused]] std::uint64_t handle, [[maybe_unused]] const char* name) {
          if constexpr (requires { &Backend::name_stream; }) {
            guard(nullptr,
                  [&] { static_cast<Backend*>(instance)->name_stream(api, handle, name); });
          }
        }};

template <typename Backend>
inline constexpr tracebay_companion_extension companion_extension = [] {
  tracebay_companion_extension extension{
      .size = sizeof(tracebay_companion_extension), .on_first_record = [](void* instance) {
        guard(nullptr, [&] { static_cast<Backend*>(instance)->on_first_record(); });
      }};
  if constexpr (requires { &Backend::read_stack; }) {
    extension.read_stack = [](void* instance, tracebay_id* frames, std::size_t capacity) {
      std::size_t count = 0;
      guard(nullptr,
            [&] { count = static_cast<Backend*>(instance)->read_stack({frames, capacity}); });
      return count;
    };
    extension.wants_stacks = [](void* instance) -> std::uint32_t {
      return static_cast<Backend*>(instance)->wants_stacks() ? 1 : 0;
    };
  }
  return extension;
}();

template <typename Backend>
inline constexpr tracebay_stop_extension stop_extension{
    .size = sizeof(tracebay_stop_extension),
    .settle =
        [](void* instance, const tracebay_settle_request* request, tracebay_message* message) {
          return guard(message, [&] { static_cast<Backend*>(instance)->settle(*request); });
        },
    .ran_unseen = []() -> std::uint32_t { return Backend::ran_unseen() ? 1 : 0; }};

template <typename Backend>
inline constexpr tracebay_pause_extension pause_extension{
    .size = sizeof(tracebay_pause_extension),
    .pause =
        [](void* instance, const tracebay_settle_request* request, tracebay_message* message) {
          return guard(message, [&] { static_cast<Backend*>(instance)->pause(*request); });
        },
    .resume =
        [](void* instance, tracebay_message* message) {
          return guard(message, [&] { static_cast<Backend*>(instance)->resume(); });
        }};

template <typename Backend>
inline constexpr tracebay_fork_extension fork_extension{
    .size = sizeof(tracebay_fork_extension),
    .in_child = [](void* instance, std::uint32_t still_armed) {
      guard(nullptr, [&] { static_cast<Backend*>(instance)->continue_in_child(still_armed != 0); });
    }};

template <typename Backend>
const void* find_extension(const char* name) {
  const void* found = nullptr;
  [[maybe_unused]] const auto offer = [&](std::string_view own_name, const void* extension) {
    found = own_name == name ? extension : found;
  };
  if constexpr (requires { &Backend::prepare_launch; }) {
    offer(TRACEBAY_EXTENSION_LAUNCH, &launch_extension<Backend>);
  }
  if constexpr (requires {
                  static_cast<const tracebay_setting_help*>(Backend::settings_help.data());
                }) {
    offer(TRACEBAY_EXTENSION_SETTINGS, &settings_extension<Backend>);
  }
  if constexpr (requires { &Backend::push_correlation; }) {
    offer(TRACEBAY_EXTENSION_CORRELATION, &correlation_extension<Backend>);
  }
  if constexpr (requires { &Backend::on_first_record; }) {
    offer(TRACEBAY_EXTENSION_COMPANION, &companion_extension<Backend>);
  }
  if constexpr (requires { &Backend::ran_unseen; }) {
    offer(TRACEBAY_EXTENSION_STOP, &stop_extension<Backend>);
  }
  // Both, with these parameters, since a class may have had such names before the extension.
  if constexpr (requires(Backend& backend, const tracebay_settle_request& request) {
                  backend.pause(request);
                  backend.resume();
                }) {
    offer(TRACEBAY_EXTENSION_PAUSE, &pause_extension<Backend>);
  }
  if constexpr (requires { &Backend::continue_in_child; }) {
    offer(TRACEBAY_EXTENSION_FORK, &fork_extension<Backend>);
  }
  return found;
}

}  // namespace tracebay::sdk
