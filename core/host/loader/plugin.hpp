// A plugin that has been opened and vetted.
#pragma once

#include <tracebay/plugin.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

namespace tracebay::loader {

// A copy of a struct that starts with its size: zero where theirs is shorter, cut where longer.
template <typename Sized>
Sized sized_copy(const Sized* theirs) {
  std::uint32_t size = 0;
  std::memcpy(&size, theirs, sizeof size);
  Sized copy{};
  std::memcpy(&copy, theirs, std::min<std::size_t>(size, sizeof copy) / 8 * 8);
  return copy;
}

struct Outcome {
  tracebay_status status = TRACEBAY_OK;
  std::string message;

  [[nodiscard]] bool failed() const { return status < 0; }
};

std::string text_of(const tracebay_message& message);

// Calls `function(message)`, which enters a plugin, and trusts it with nothing.
template <typename Function>
Outcome call_plugin(Function&& function) {
  tracebay_message message{};
  try {
    const tracebay_status status = function(&message);
    const std::string text = text_of(message);
    return {status, status < 0 && text.empty() ? "it gave no reason" : text};
  } catch (...) {
    return {TRACEBAY_FAILED, "it threw an exception"};
  }
}

struct Availability {
  Outcome outcome;
  std::string library;
};

struct Plugin {
  std::string path;
  std::string name;
  std::string version;
  tracebay_plugin table{};

  [[nodiscard]] Availability probe(std::uint32_t flags) const;

  // All null if the plugin lacks it.
  template <typename Extension>
  [[nodiscard]] Extension extension(const char* extension_name) const {
    const void* found = table.get_extension ? table.get_extension(extension_name) : nullptr;
    return found != nullptr ? sized_copy(static_cast<const Extension*>(found)) : Extension{};
  }
};

// Throws the reason why the file is no plugin for this host. A file that loads stays loaded.
Plugin open_plugin(const std::string& absolute_path);

std::string abi_version_text(std::uint32_t version);

}  // namespace tracebay::loader
