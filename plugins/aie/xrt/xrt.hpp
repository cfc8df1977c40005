// The XRT functions that we call ourselves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "shim/bridge.h"

namespace tracebay::aie {

// Every XRT class that we meet is one std::shared_ptr to its implementation.
using Handle = std::shared_ptr<void>;

// ert_cmd_state
inline constexpr std::uint32_t state_completed = 4;
inline constexpr std::uint32_t state_submitted = 7;
inline constexpr std::uint32_t state_timeout = 8;

constexpr bool is_final(std::uint32_t state) {
  return state >= state_completed && state != state_submitted;
}

class Xrt {
public:
  explicit Xrt(aie_find_function* find);

  [[nodiscard]] bool has_dtrace() const { return set_script_ != nullptr; }
  // XRT parses the file before it returns. Throws what XRT throws.
  void set_script(const Handle& run, const std::string& path) const { set_script_(run, path); }

  // Both give 0 if XRT cannot tell.
  [[nodiscard]] std::uint32_t state(const Handle& run) const;
  [[nodiscard]] std::size_t partition_size(const Handle& context) const;

  // These give nothing if XRT cannot tell.
  [[nodiscard]] std::optional<std::uint32_t> device_index(const std::string& pci_address) const;
  [[nodiscard]] Handle device_of_context(const Handle& context) const;
  [[nodiscard]] Handle device_of_driver_handle(void* driver_handle) const;
  [[nodiscard]] Handle xclbin_of(const Handle& context) const;
  // It lives as long as the xclbin.
  [[nodiscard]] std::string_view aie_metadata(const Handle& xclbin) const;

  // XRT's own reader, so that the environment, xrt.ini and xrt::ini::set all count as they do for
  // XRT. Reading a key fixes its value.
  [[nodiscard]] std::string setting(const char* key) const;
  [[nodiscard]] bool flag(const char* key) const;
  // Does nothing if the key has been read before.
  void offer_setting(const char* key, const char* value) const;

private:
  void (*set_script_)(const Handle&, const std::string&);
  std::uint32_t (*state_)(const Handle&);
  std::size_t (*partition_size_)(const Handle&);
  std::uint32_t (*device_index_)(const std::string&);
  Handle (*context_device_)(const Handle&);
  Handle (*driver_device_)(void*);
  Handle (*context_xclbin_)(const Handle&);
  std::pair<const char*, std::size_t> (*xclbin_section_)(const Handle&, int);
  std::string (*get_string_)(const char*, const std::string&);
  bool (*get_bool_)(const char*, bool);
  void (*set_setting_)(const std::string&, const std::string&);
};

}  // namespace tracebay::aie
