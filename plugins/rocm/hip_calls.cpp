#include "hip_calls.hpp"

#include <algorithm>
#include <utility>

namespace tracebay::rocm {
namespace {

constexpr auto usual_prefixes = std::to_array<std::string_view>({"hipLaunch",
                                                                 "hipExtLaunch",
                                                                 "hipModuleLaunch",
                                                                 "hipExtModuleLaunch",
                                                                 "hipHccModuleLaunch",
                                                                 "hipDrvLaunch",
                                                                 "hipGraphLaunch",
                                                                 "hipMemcpy",
                                                                 "hipDrvMemcpy",
                                                                 "hipMemset",
                                                                 "hipMemPrefetch",
                                                                 "hipDeviceSynchronize",
                                                                 "hipCtxSynchronize",
                                                                 "hipStreamSynchronize",
                                                                 "hipEventSynchronize",
                                                                 "hipStreamWait",
                                                                 "hipWaitExternal",
                                                                 "hipEventRecord",
                                                                 "hipMalloc",
                                                                 "hipExtMalloc",
                                                                 "hipFree",
                                                                 "hipHostMalloc",
                                                                 "hipHostAlloc",
                                                                 "hipHostFree",
                                                                 "hipHostRegister",
                                                                 "hipHostUnregister",
                                                                 "hipMemCreate",
                                                                 "hipMemRelease",
                                                                 "hipMemMap",
                                                                 "hipMemUnmap"});

// These variants take a null stream for the thread's own.
constexpr std::string_view per_thread_suffix = "_spt";

constexpr std::uint64_t legacy_stream = 1;
constexpr std::uint64_t per_thread_stream = 2;

}  // namespace

HipCall::HipCall(std::string name) : name_(std::move(name)) {
  std::string_view base = name_;
  is_usual_ = std::ranges::any_of(
      usual_prefixes, [&](std::string_view prefix) { return base.starts_with(prefix); });
  is_per_thread_ = base.ends_with(per_thread_suffix);
  base.remove_suffix(is_per_thread_ ? per_thread_suffix.size() : 0);
  if (const auto* known = std::ranges::find(call_layouts, base, &CallLayout::name);
      known != call_layouts.end()) {
    layout_ = *known;
  }
  blocks_on_default_stream_ = (base.starts_with("hipMemcpy") || base.starts_with("hipMemset")) &&
                              !base.ends_with("Async") && layout_.stream == CallLayout::none;
}

const std::byte* HipCall::arguments(const void* payload) const {
  const auto* call = api::whole<api::Call>(payload);
  if (call == nullptr) {
    return nullptr;
  }
  return layout_.form == CallLayout::launch_in_config
             ? api::value_at<const std::byte*>(call->arguments.data(), 0)
             : call->arguments.data();
}

std::optional<std::uint64_t> HipCall::stream(const void* payload) const {
  const std::byte* bytes = layout_.stream != CallLayout::none ? arguments(payload) : nullptr;
  if (bytes == nullptr && !blocks_on_default_stream_) {
    return std::nullopt;
  }
  const auto handle = bytes != nullptr ? api::value_at<std::uint64_t>(bytes, layout_.stream) : 0;
  if (handle == per_thread_stream || (handle == 0 && is_per_thread_)) {
    return std::nullopt;
  }
  return handle == legacy_stream ? 0 : handle;
}

}  // namespace tracebay::rocm
