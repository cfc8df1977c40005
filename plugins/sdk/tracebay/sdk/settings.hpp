// Reads a backend's settings, and refuses those that it does not know.
#pragma once

#include <tracebay/plugin.h>

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <tracebay/sdk/guard.hpp>
#include <variant>

namespace tracebay::sdk {

struct Setting {
  std::string_view key;
  std::variant<bool*, std::string*> value;  // Stays as it is unless the user has set it.
};

inline void read_settings(const tracebay_plugin_options& options,
                          std::initializer_list<Setting> known) {
  for (const tracebay_arg& given : std::span(options.settings, options.setting_count)) {
    const std::string key = given.key;
    const Setting* setting = std::ranges::find(known, key, &Setting::key);
    if (setting == known.end()) {
      std::string keys;
      for (const Setting& each : known) {
        keys += keys.empty() ? "" : &each == known.end() - 1 ? " and " : ", ";
        keys += each.key;
      }
      throw Error(TRACEBAY_INVALID_ARGUMENT,
                  keys.insert(0, "unknown setting \"" + key + "\"; there are "));
    }
    bool* const* flag = std::get_if<bool*>(&setting->value);
    if (given.type != (flag != nullptr ? TRACEBAY_TYPE_BOOL : TRACEBAY_TYPE_STRING)) {
      throw Error(TRACEBAY_INVALID_ARGUMENT,
                  key + (flag != nullptr ? " must be true or false" : " must be a text"));
    }
    if (flag != nullptr) {
      **flag = given.value.u != 0;
    } else {
      *std::get<std::string*>(setting->value) = given.value.text;
    }
  }
}

}  // namespace tracebay::sdk
