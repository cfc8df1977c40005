// Opens a vendor's library at run time. It is never closed: vendor threads outlive a session.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tracebay/sdk/guard.hpp>

namespace tracebay::sdk {

// An environment variable, or "" if it is unset or the program is setuid.
inline std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

// The path of a mapped library whose file name starts with `prefix`. Touches no file, and
// allocates nothing. Null if there is none.
inline const char* find_mapped(std::string_view prefix) {
  struct Search {
    std::string_view prefix;
    const char* found;
  } search{prefix, nullptr};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* context) {
        auto& state = *static_cast<Search*>(context);
        const std::string_view path = info->dlpi_name;
        if (path.substr(path.rfind('/') + 1).starts_with(state.prefix)) {
          state.found = info->dlpi_name;
        }
        return state.found != nullptr ? 1 : 0;
      },
      &search);
  return search.found;
}

// The same, as a copy.
inline std::optional<std::string> mapped_path(std::string_view prefix) {
  const char* found = find_mapped(prefix);
  return found != nullptr ? std::optional<std::string>(found) : std::nullopt;
}

class VendorLibrary {
public:
  // The copy that the process already has, however it was opened.
  static std::optional<VendorLibrary> mapped(std::string_view prefix) {
    const auto path = mapped_path(prefix);
    void* handle = path ? dlopen(path->c_str(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    return handle != nullptr ? std::optional(VendorLibrary(handle)) : std::nullopt;
  }

  // The first candidate that loads. Otherwise throws "unavailable", with why each did not.
  static VendorLibrary open(std::span<const std::string> candidates, int scope = RTLD_LOCAL) {
    std::string tried;
    for (const std::string& candidate : candidates) {
      if (void* handle = dlopen(candidate.c_str(), RTLD_NOW | scope)) {
        return VendorLibrary(handle);
      }
      const char* cause = dlerror();
      tried += (tried.empty() ? "" : "; ") + (cause != nullptr ? cause : candidate);
    }
    throw Error(TRACEBAY_UNAVAILABLE, tried);
  }

  [[nodiscard]] std::string path() const {
    link_map* map = nullptr;
    return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
  }

  // `Function` is a function type. Null if the library lacks the symbol.
  template <typename Function>
  [[nodiscard]] Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(dlsym(handle_, symbol));
  }

  // Sets `function`, or throws with the symbol's name.
  template <typename Function>
  void require(Function*& function, const char* symbol) const {
    function = find<Function>(symbol);
    if (function == nullptr) {
      throw Error(TRACEBAY_FAILED, path() + " lacks the symbol " + symbol);
    }
  }

private:
  explicit VendorLibrary(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace tracebay::sdk
