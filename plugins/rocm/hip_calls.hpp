// Which of HIP's calls are recorded, and where their arguments lie.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "api.hpp"

namespace tracebay::rocm {

// Offsets in a call's arguments.
struct CallLayout {
  static constexpr int none = -1;
  enum Form { plain, launch, launch_in_items, launch_in_config, copy, fill, allocation, release };

  std::string_view name;
  Form form = plain;
  int stream = none;
  // A launch's grid, block and shared memory. A copy's destination, source, bytes and kind. Else a
  // pointer and bytes.
  std::array<int, 4> at{none, none, none, none};
};

// The SDK can tell a call's stream, but 1.0 then throws at any that it has not seen being made.
inline constexpr auto call_layouts = std::to_array<CallLayout>({
    {"hipLaunchKernel", CallLayout::launch, 48, {8, 20, 40}},
    {"hipExtLaunchKernel", CallLayout::launch, 48, {8, 20, 40}},
    {"hipLaunchCooperativeKernel", CallLayout::launch, 48, {8, 20, 40}},
    {"hipModuleLaunchKernel", CallLayout::launch, 40, {8, 20, 32}},
    {"hipModuleLaunchCooperativeKernel", CallLayout::launch, 40, {8, 20, 32}},
    {"hipExtModuleLaunchKernel", CallLayout::launch_in_items, 40, {8, 20, 32}},
    {"hipHccModuleLaunchKernel", CallLayout::launch_in_items, 40, {8, 20, 32}},
    {"hipLaunchKernelExC", CallLayout::launch_in_config, 32, {0, 12, 24}},
    {"hipDrvLaunchKernelEx", CallLayout::launch_in_config, 32, {0, 12, 24}},
    {"hipGraphLaunch", CallLayout::plain, 8},
    {"hipMemcpy", CallLayout::copy, CallLayout::none, {0, 8, 16, 24}},
    {"hipMemcpyAsync", CallLayout::copy, 32, {0, 8, 16, 24}},
    {"hipMemcpyWithStream", CallLayout::copy, 32, {0, 8, 16, 24}},
    {"hipMemcpyHtoD", CallLayout::copy, CallLayout::none, {0, 8, 16, CallLayout::none}},
    {"hipMemcpyDtoH", CallLayout::copy, CallLayout::none, {0, 8, 16, CallLayout::none}},
    {"hipMemcpyDtoD", CallLayout::copy, CallLayout::none, {0, 8, 16, CallLayout::none}},
    {"hipMemcpyHtoDAsync", CallLayout::copy, 24, {0, 8, 16, CallLayout::none}},
    {"hipMemcpyDtoHAsync", CallLayout::copy, 24, {0, 8, 16, CallLayout::none}},
    {"hipMemcpyDtoDAsync", CallLayout::copy, 24, {0, 8, 16, CallLayout::none}},
    {"hipMemcpyPeer", CallLayout::copy, CallLayout::none, {0, 16, 32, CallLayout::none}},
    {"hipMemcpyPeerAsync", CallLayout::copy, 40, {0, 16, 32, CallLayout::none}},
    {"hipMemcpy2DAsync", CallLayout::plain, 56},
    {"hipMemcpy3DAsync", CallLayout::plain, 8},
    {"hipMemcpyToSymbolAsync", CallLayout::plain, 40},
    {"hipMemcpyFromSymbolAsync", CallLayout::plain, 40},
    {"hipMemset", CallLayout::fill, CallLayout::none, {0, 16}},
    {"hipMemsetAsync", CallLayout::fill, 24, {0, 16}},
    {"hipMemsetD8Async", CallLayout::fill, 24, {0, 16}},
    {"hipMemsetD16Async", CallLayout::plain, 24},
    {"hipMemsetD32Async", CallLayout::plain, 24},
    {"hipMemset2DAsync", CallLayout::plain, 40},
    {"hipMalloc", CallLayout::allocation, CallLayout::none, {0, 8}},
    {"hipMallocAsync", CallLayout::allocation, 16, {0, 8}},
    {"hipMallocManaged", CallLayout::allocation, CallLayout::none, {0, 8}},
    {"hipHostMalloc", CallLayout::allocation, CallLayout::none, {0, 8}},
    {"hipFree", CallLayout::release, CallLayout::none, {0}},
    {"hipFreeAsync", CallLayout::release, 8, {0}},
    {"hipHostFree", CallLayout::release, CallLayout::none, {0}},
});

class HipCall {
public:
  explicit HipCall(std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const CallLayout& layout() const { return layout_; }
  // Whether it launches, copies, allocates, records an event or waits.
  [[nodiscard]] bool is_usual() const { return is_usual_; }

  // What the layout's offsets count from. Null if the call lacks it.
  [[nodiscard]] const std::byte* arguments(const void* payload) const;
  // The handle; 0 is the default stream. Nothing if it is unknown, or is each thread's own.
  [[nodiscard]] std::optional<std::uint64_t> stream(const void* payload) const;

private:
  std::string name_;
  CallLayout layout_;
  bool is_usual_ = false;
  bool is_per_thread_ = false;
  bool blocks_on_default_stream_ = false;
};

}  // namespace tracebay::rocm
