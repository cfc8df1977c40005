// A kernel's name, from its symbol.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace tracebay::sdk {

// Only symbols with this prefix are mangled: the demangler would turn a kernel "f" into "float".
inline std::string demangle(const char* symbol) {
  if (!std::string_view(symbol).starts_with("_Z")) {
    return symbol;
  }
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

}  // namespace tracebay::sdk
