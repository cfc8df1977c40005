#include "views.hpp"

#include <array>
#include <atomic>
#include <span>
#include <string>
#include <vector>

namespace tracebay::xpu {
namespace {

constinit std::atomic<std::uint32_t> spared_views{0};

struct Wanted {
  View view;
  std::uint32_t kind;
  const char* what;
};

constexpr std::array wanted_views{
    Wanted{View::kernel, TRACEBAY_KIND_KERNEL, "kernels"},
    Wanted{View::copy, TRACEBAY_KIND_COPY, "copies"},
    Wanted{View::peer_copy, TRACEBAY_KIND_COPY, "copies between devices"},
    Wanted{View::fill, TRACEBAY_KIND_FILL, "fills"},
    Wanted{View::runtime_api, TRACEBAY_KIND_RUNTIME, "runtime calls"},
    Wanted{View::driver_api, TRACEBAY_KIND_DRIVER, "driver calls"},
    Wanted{View::synchronization, TRACEBAY_KIND_SYNC, "synchronisation"},
    Wanted{View::communication, TRACEBAY_KIND_COMMUNICATION, "communication"},
    Wanted{View::overhead, TRACEBAY_KIND_OVERHEAD, "its overhead"},
};

// The SYCL runtime's launches, copies, fills and allocations: what the class of 0.12 holds.
constexpr std::array<std::uint32_t, 14> runtime_calls{17,  20,  21,  24,  26,  32,  33,
                                                      107, 108, 109, 151, 152, 214, 224};
// Level Zero's ExecuteCommandLists, which no class holds.
constexpr std::uint32_t execute_call = 31;
// The appends that PTI follows: barriers, copies, fills and images, kernels, and command lists.
constexpr std::array<std::uint32_t, 14> append_calls{39, 40, 41, 42, 43, 44, 45,
                                                     46, 47, 48, 55, 56, 57, 157};
// Waits for a queue, a fence, an event and a command list.
constexpr std::array<std::uint32_t, 4> wait_calls{32, 73, 84, 150};

// Enabling a view turns on all its calls, and the first choice then turns off the others.
// Returns the first failure.
Pti::Result choose_calls(const Pti& pti, View view) {
  Pti::Result outcome = Pti::success;
  const auto note = [&](Pti::Result result) { outcome = outcome != 0 ? outcome : result; };
  const Calls calls = pti.dialect().calls;
  if (view == View::runtime_api && calls == Calls::by_class) {
    note(pti.enable_runtime_class(1, ApiClass::gpu_operations, ApiGroup::all));
  } else if (view == View::runtime_api && calls == Calls::by_id) {
    for (const std::uint32_t call : runtime_calls) {
      note(pti.enable_runtime_call(1, ApiGroup::sycl, call));
    }
  } else if (view == View::driver_api) {
    const auto choose = [&](bool has_class, ApiClass api_class,
                            std::span<const std::uint32_t> members) {
      if (has_class) {
        return note(pti.enable_driver_class(1, api_class, ApiGroup::level_zero));
      }
      for (const std::uint32_t call : members) {
        note(pti.enable_driver_call(1, ApiGroup::level_zero, call));
      }
    };
    choose(pti.dialect().classes_hold_appends, ApiClass::gpu_operations, append_calls);
    choose(calls == Calls::by_class, ApiClass::host_synchronization, wait_calls);
    note(pti.enable_driver_call(1, ApiGroup::level_zero, execute_call));
  }
  return outcome;
}

}  // namespace

std::uint32_t enable_views(const Pti& pti, const sdk::Sink& sink) {
  const std::string name = "PTI " + pti.version();
  std::uint32_t enabled = 0;
  std::vector<std::string> failures;
  for (const auto& [view, kind, what] : wanted_views) {
    if (!sink.wants(kind)) {
      continue;
    }
    if ((pti.dialect().views & bit(view)) == 0) {
      sink.info(name + " is too old to report " + what);
    } else if (const Pti::Result result = pti.enable(view); result != Pti::success) {
      failures.push_back(name + " cannot report " + what + ": " + pti.explain(result));
    } else {
      enabled |= bit(view);
      if (const Pti::Result chosen = choose_calls(pti, view); chosen != Pti::success) {
        sink.warn(name + " may leave out some " + what + ": " + pti.explain(chosen));
      }
    }
  }
  if (enabled == 0 && !failures.empty()) {
    throw sdk::Error(TRACEBAY_FAILED, failures.front());
  }
  for (const std::string& failure : failures) {
    sink.warn(failure);
  }
  // PTI stamps framework ids on calls only.
  if ((enabled & (bit(View::runtime_api) | bit(View::driver_api))) != 0 &&
      pti.enable(View::external_correlation) == Pti::success) {
    enabled |= bit(View::external_correlation);
  }
  return enabled;
}

void spare_communication() { spared_views = bit(View::communication); }

void disable_views(const Pti& pti, std::uint32_t enabled) {
  enabled &= ~spared_views;
  for (std::uint32_t number = 0; enabled >> number != 0; ++number) {
    if (const auto view = static_cast<View>(number); (enabled & bit(view)) != 0) {
      pti.disable(view);
    }
  }
}

}  // namespace tracebay::xpu
