// Four devices, at the PCI addresses 0000:00:00.0 to 0000:03:00.0, and the xclbin of each.
// Variables:
//   XRT_STANDIN_SECTION_<kind>  the content of a section of the xclbin
#include <array>
#include <cstdlib>
#include <cstring>

#include "standin/xrt_api.hpp"

struct xrt_core::device : std::enable_shared_from_this<device> {
  device* driver_handle = this;  // Its address is the handle.
};

unsigned xrt_core::get_device_id(const std::string& pci_address) {
  return std::stoul(pci_address.substr(5, 2));
}

std::shared_ptr<xrt_core::device> xrt_core::get_userpf_device(unsigned index) {
  static const auto* const devices =
      new std::array{std::make_shared<device>(), std::make_shared<device>(),
                     std::make_shared<device>(), std::make_shared<device>()};
  return devices->at(index);
}

std::shared_ptr<xrt_core::device> xrt_core::get_userpf_device(void* driver_handle) {
  return (*static_cast<device**>(driver_handle))->shared_from_this();
}

xrt::device::device(unsigned index) : handle(xrt_core::get_userpf_device(index)) {}
xrt::device::device(const std::string& pci_address)
    : device(xrt_core::get_device_id(pci_address)) {}
xrt::device::operator void*() const { return static_cast<void*>(&handle->driver_handle); }

void* xrtDeviceOpen(unsigned index) { return xrt_core::get_userpf_device(index).get(); }

void* xrtDeviceOpenByBDF(const char* pci_address) {
  return xrtDeviceOpen(xrt_core::get_device_id(pci_address));
}

std::pair<const char*, std::size_t> xrt_core::xclbin_int::get_axlf_section(const xrt::xclbin& from,
                                                                           axlf_section_kind kind) {
  if (!from.handle) {
    std::abort();  // XRT follows the null pointer.
  }
  const char* content = std::getenv(("XRT_STANDIN_SECTION_" + std::to_string(kind)).c_str());
  return {content, content != nullptr ? std::strlen(content) : 0};
}
