#include "xrt/xrt.hpp"

#include <exception>
#include <tracebay/sdk/vendor_library.hpp>

#include "shim/symbols.h"

namespace tracebay::aie {

Xrt::Xrt(aie_find_function* find) {
  const auto bind = [&]<typename Function>(Function*& function, const char* symbol) {
    function = reinterpret_cast<Function*>(find(symbol));
  };
  bind(set_script_, "_ZN3xrt3run23set_dtrace_control_fileE" AIE_STRING);
  bind(state_, "_ZNK3xrt3run5stateEv");
  bind(partition_size_, "_ZN8xrt_core14hw_context_int18get_partition_sizeERKN3xrt10hw_contextE");
  bind(device_index_, "_ZN8xrt_core13get_device_idE" AIE_STRING);
  bind(context_device_, "_ZNK3xrt10hw_context10get_deviceEv");
  bind(driver_device_, "_ZN8xrt_core17get_userpf_deviceEPv");
  bind(context_xclbin_, "_ZNK3xrt10hw_context10get_xclbinEv");
  bind(xclbin_section_,
       "_ZN8xrt_core10xclbin_int16get_axlf_sectionERKN3xrt6xclbinE17axlf_section_kind");
  bind(get_string_, "_ZN8xrt_core6config6detail16get_string_valueEPKc" AIE_STRING);
  bind(get_bool_, "_ZN8xrt_core6config6detail14get_bool_valueEPKcb");
  bind(set_setting_, "_ZN3xrt3ini3setE" AIE_STRING "S8_");
}

std::uint32_t Xrt::state(const Handle& run) const {
  return state_ != nullptr && run ? state_(run) : 0;
}

std::size_t Xrt::partition_size(const Handle& context) const {
  return partition_size_ != nullptr ? partition_size_(context) : 0;
}

std::optional<std::uint32_t> Xrt::device_index(const std::string& pci_address) const {
  return device_index_ != nullptr ? std::optional(device_index_(pci_address)) : std::nullopt;
}

Handle Xrt::device_of_context(const Handle& context) const {
  return context_device_ != nullptr ? context_device_(context) : nullptr;
}

Handle Xrt::device_of_driver_handle(void* driver_handle) const {
  return driver_device_ != nullptr ? driver_device_(driver_handle) : nullptr;
}

Handle Xrt::xclbin_of(const Handle& context) const {
  return context_xclbin_ != nullptr ? context_xclbin_(context) : nullptr;
}

std::string_view Xrt::aie_metadata(const Handle& xclbin) const {
  // AIE_TRACE_METADATA and AIE_METADATA, in the order in which AMD's plugin tries them.
  for (const int kind : {35, 25}) {
    if (xclbin_section_ != nullptr && xclbin) {
      if (const auto [bytes, size] = xclbin_section_(xclbin, kind); size != 0) {
        return {bytes, size};
      }
    }
  }
  return {};
}

std::string Xrt::setting(const char* key) const {
  return get_string_ != nullptr ? get_string_(key, {}) : sdk::environment(key);
}

bool Xrt::flag(const char* key) const {
  return get_bool_ != nullptr ? get_bool_(key, false) : sdk::environment(key) == "true";
}

void Xrt::offer_setting(const char* key, const char* value) const {
  try {
    if (set_setting_ != nullptr) {
      set_setting_(key, value);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The caller reads back which value holds.
  }
}

}  // namespace tracebay::aie
