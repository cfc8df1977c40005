// The functions of CUDA's two APIs, and what each does.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cupti.hpp"

namespace tracebay::cuda {

// CUDA 13 uses about 800.
inline constexpr CUpti_CallbackId callback_id_limit = 4096;

struct ApiCall {
  // In order: each is treated as those before it, and more.
  enum class Role {
    other,    // Traced only on request.
    watched,  // Shows that its thread uses CUDA.
    polls,    // Asks whether some work has finished.
    manages,  // Allocates, frees, or marks a stream. Traced by default.
    orders,   // Holds a stream back, or starts work that has no record. An arrow may leave it.
    waits,    // Returns once some work has finished.
    launches_kernel,
    launches_graph,
    copies,
    fills,
  };

  std::string name;  // Empty for an unused id.
  Role role = Role::other;
  bool concerns_graphs = false;
  std::optional<bool> switches_profiling;  // On, or off.
};

// As the call returns. 0 is success, and stands in where a function may return no status.
inline int status_of(const ApiCall& call, const CUpti_CallbackData& data) {
  return call.role >= ApiCall::Role::polls && data.functionReturnValue != nullptr
             ? *static_cast<const int*>(data.functionReturnValue)
             : 0;
}

// Of a name without its release, such as "cudaLaunchKernel" or "cuMemAlloc_v2".
ApiCall classify(std::string_view name);

// By callback id. The names are the loaded CUPTI's, so functions newer than our headers are known.
std::vector<ApiCall> list_api_calls(const Cupti& cupti, CUpti_CallbackDomain domain);

}  // namespace tracebay::cuda
