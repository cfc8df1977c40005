// Level Zero's conventions, for the files that call it.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <tracebay/sdk/vendor_library.hpp>
#include <vector>

namespace tracebay::xpu {

inline constexpr std::uint32_t ze_no_permission = 0x70010000;
inline constexpr std::uint32_t ze_unsupported = 0x78000003;

// The result of a function, which is "unsupported" if the loader lacks it.
template <typename... Arguments>
std::uint32_t call(const sdk::VendorLibrary& loader, const char* name, Arguments... arguments) {
  auto* function = loader.find<std::uint32_t(Arguments...)>(name);
  return function != nullptr ? function(arguments...) : ze_unsupported;
}

template <typename... Arguments>
bool succeeds(const sdk::VendorLibrary& loader, const char* name, Arguments... arguments) {
  return call(loader, name, arguments...) == 0;
}

// The way to list things, also PTI's: once for the count, and once more to fill them in.
template <typename Item, typename Fill>
std::vector<Item> list_with(Fill fill) {
  std::uint32_t count = 0;
  if (fill(&count, static_cast<Item*>(nullptr)) != 0) {
    return {};
  }
  std::vector<Item> items(count);
  items.resize(count != 0 && fill(&count, items.data()) == 0 ? count : 0);
  return items;
}

template <typename... Owner>
std::vector<void*> list_handles(const sdk::VendorLibrary& loader, const char* name,
                                Owner... owner) {
  return list_with<void*>([&](std::uint32_t* count, void** handles) {
    return call(loader, name, owner..., count, handles);
  });
}

inline std::string explain_ze(std::uint32_t result) {
  if (result == ze_no_permission || result == ze_unsupported) {
    return result == ze_no_permission ? "permission denied" : "not supported";
  }
  std::array<char, 8> digits{};
  return "error 0x" +
         std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), result, 16).ptr);
}

}  // namespace tracebay::xpu
