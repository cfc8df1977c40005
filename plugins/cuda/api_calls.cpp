#include "api_calls.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace tracebay::cuda {
namespace {

// "cudaLaunchKernel_v7000" names the release that brought it; the "_v2" of "cuMemAlloc_v2" is part
// of the name.
std::string_view without_release(std::string_view name) {
  const std::size_t mark = name.rfind("_v");
  const bool is_release = mark != std::string_view::npos && name.size() - mark >= 6 &&
                          name.find_first_not_of("0123456789", mark + 2) == std::string_view::npos;
  return is_release ? name.substr(0, mark) : name;
}

using Role = ApiCall::Role;

// The first that a name starts with, after its "cu" or "cuda", decides.
constexpr auto roles = std::to_array<std::pair<std::string_view, Role>>({
    {"LaunchHostFunc", Role::orders},
    {"Launch", Role::launches_kernel},
    {"GraphLaunch", Role::launches_graph},
    {"Memcpy", Role::copies},
    {"Memset", Role::fills},
    {"DeviceSynchronize", Role::waits},
    {"CtxSynchronize", Role::waits},
    {"ExecutionCtxSynchronize", Role::waits},
    {"ThreadSynchronize", Role::waits},
    {"StreamSynchronize", Role::waits},
    {"EventSynchronize", Role::waits},
    {"MemPrefetch", Role::orders},
    {"MemDiscardAndPrefetch", Role::orders},
    {"StreamWait", Role::orders},
    {"CtxWait", Role::orders},
    {"GreenCtxWait", Role::orders},
    {"ExecutionCtxWait", Role::orders},
    {"WaitExternal", Role::orders},
    {"Malloc", Role::manages},
    {"Free", Role::manages},
    {"HostAlloc", Role::manages},
    {"HostRegister", Role::manages},
    {"HostUnregister", Role::manages},
    {"MemAlloc", Role::manages},
    {"MemFree", Role::manages},
    {"MemHostAlloc", Role::manages},
    {"MemHostRegister", Role::manages},
    {"MemHostUnregister", Role::manages},
    {"MemCreate", Role::manages},
    {"MemRelease", Role::manages},
    {"MemMap", Role::manages},
    {"MemUnmap", Role::manages},
    {"ArrayCreate", Role::manages},
    {"Array3DCreate", Role::manages},
    {"ArrayDestroy", Role::manages},
    {"EventRecord", Role::manages},
    {"CtxRecordEvent", Role::manages},
    {"GreenCtxRecordEvent", Role::manages},
    {"ExecutionCtxRecordEvent", Role::manages},
    {"CtxSetCurrent", Role::watched},
    {"CtxPushCurrent", Role::watched},
    {"CtxCreate", Role::watched},
    {"ProfilerStart", Role::watched},
    {"ProfilerStop", Role::watched},
    {"EventQuery", Role::polls},
    {"StreamQuery", Role::polls},
});

// Frameworks ask about captures all the time, without making any.
bool concerns_graphs(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return (name.starts_with("Graph") && !name.starts_with("Graphics")) ||
         ((has("Capture") || has("Recapture")) && !has("CaptureInfo") && !has("CaptureMode"));
}

}  // namespace

ApiCall classify(std::string_view name) {
  ApiCall call{std::string(name)};
  // The runtime's two functions call these.
  if (name == "cuProfilerStart" || name == "cuProfilerStop") {
    call.switches_profiling = name == "cuProfilerStart";
  }
  name.remove_prefix(name.starts_with("__") ? 2 : 0);
  if (name.starts_with("cu")) {
    name.remove_prefix(name.starts_with("cuda") ? 4 : 2);
    const auto* known =
        std::ranges::find_if(roles, [&](const auto& role) { return name.starts_with(role.first); });
    call.concerns_graphs = concerns_graphs(name);
    call.role = known != roles.end()   ? known->second
                : call.concerns_graphs ? Role::watched
                                       : Role::other;
  }
  return call;
}

std::vector<ApiCall> list_api_calls(const Cupti& cupti, CUpti_CallbackDomain domain) {
  std::vector<ApiCall> calls;
  for (CUpti_CallbackId id = 1; id < callback_id_limit; ++id) {
    const char* name = nullptr;
    if (cupti.callback_name(domain, id, &name) == CUPTI_SUCCESS && name != nullptr) {
      calls.resize(id);
      calls.push_back(classify(without_release(name)));
    }
  }
  return calls;
}

}  // namespace tracebay::cuda
