// PTI's front library: its version, and the functions that the plugin calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <tracebay/sdk/vendor_library.hpp>

#include "dialect.hpp"

namespace tracebay::xpu {

class Pti {
public:
  using Result = std::uint32_t;
  static constexpr Result success = 0;
  static constexpr Result end_of_buffer = 1;
  static constexpr Result not_implemented = 2;
  static constexpr Result tracing_layer_off = 51;

  using RequestBuffer = void(std::uint8_t** buffer, std::size_t* size);
  using CompleteBuffer = void(std::uint8_t* buffer, std::size_t size, std::size_t used);

  // Loads the library and reads its version, which needs neither a loader nor a GPU.
  explicit Pti(const std::string& path);

  // Binds the functions and loads the core library, which needs the Level Zero loader in the
  // process. It does not start Level Zero. Throws for a version that is not supported.
  void load_core();
  void require_supported() const;

  [[nodiscard]] const sdk::VendorLibrary& library() const { return library_; }
  [[nodiscard]] std::string path() const { return library_.path(); }
  [[nodiscard]] std::string core_path() const;
  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] std::uint32_t number() const { return number_; }
  [[nodiscard]] const Dialect& dialect() const { return *dialect_; }
  [[nodiscard]] std::string explain(Result result) const;

  // All but the last two start Level Zero, and abort the process if it has no driver.
  Result (*set_callbacks)(RequestBuffer*, CompleteBuffer*) = nullptr;
  Result (*set_clock)(std::uint64_t (*)()) = nullptr;
  Result (*enable)(View) = nullptr;
  Result (*disable)(View) = nullptr;
  Result (*flush)() = nullptr;
  Result (*can_start_late)() = nullptr;
  Result (*push)(ExternalKind, std::uint64_t) = nullptr;
  Result (*pop)(ExternalKind, std::uint64_t*) = nullptr;
  Result (*enable_runtime_call)(std::uint32_t on, ApiGroup, std::uint32_t) = nullptr;
  Result (*enable_driver_call)(std::uint32_t on, ApiGroup, std::uint32_t) = nullptr;
  Result (*enable_runtime_class)(std::uint32_t on, ApiClass, ApiGroup) = nullptr;
  Result (*enable_driver_class)(std::uint32_t on, ApiClass, ApiGroup) = nullptr;
  Result (*next_record)(const std::uint8_t*, std::size_t used, const std::uint8_t**) = nullptr;
  Result (*call_name)(ApiGroup, std::uint32_t, const char**) = nullptr;

private:
  void bind();

  sdk::VendorLibrary library_;
  const char* (*memory_name_)(std::uint32_t) = nullptr;
  std::string version_;
  std::uint32_t number_ = 0;
  const Dialect* dialect_ = nullptr;
};

}  // namespace tracebay::xpu
