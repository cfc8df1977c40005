// The little of Level Zero that the plugin calls itself.
#pragma once

#include <string>
#include <tracebay/sdk/vendor_library.hpp>
#include <utility>
#include <vector>

#include "records.hpp"

namespace tracebay::xpu {

struct Gpu {
  Uuid uuid;
  std::string name;
  void* driver = nullptr;
  void* device = nullptr;
};

// The loader in the process, the one in `folder`, or the system's. Throws if there is none.
sdk::VendorLibrary open_loader(const std::string& folder);

// An old loader traces only if a variable tells it to before it starts. A newer one is left
// without the variable, which would keep it tracing after the session.
void allow_tracing(const sdk::VendorLibrary& loader);

// The first zesInit resets the loader's table of functions, and with it any tracing that was turned
// on. This turns that on again. False if the loader cannot tell whether it was.
[[nodiscard]] bool restore_tracing(const sdk::VendorLibrary& loader);

// Starts Level Zero. Throws if there is no GPU, since PTI would then abort the process.
std::vector<Gpu> find_gpus(const sdk::VendorLibrary& loader);

// Whether the program may have started a driver, and so made queues.
bool may_have_queues();

// Whether the driver can describe an object that already exists, which PTI needs for a late start.
// Call it only before PTI has started. `directly`: PTI asks the driver's file, and not the loader.
bool has_introspection(const sdk::VendorLibrary& loader, const Gpu& gpu, bool directly);

// PTI looks for finished work only when the program waits, or resets or destroys a command list.
// This does both to one of our own, since only a reset also fetches metrics.
class Nudge {
public:
  Nudge(const sdk::VendorLibrary& loader, Gpu gpu) : loader_(loader), gpu_(std::move(gpu)) {}

  void operator()();

private:
  sdk::VendorLibrary loader_;
  Gpu gpu_;
  void* context_ = nullptr;  // Kept, since PTI discards finished work when a context is destroyed.
};

}  // namespace tracebay::xpu
