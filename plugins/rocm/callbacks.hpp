// What the SDK calls. Each takes the catalog as its data, and passes the news to the present
// session.
#pragma once

#include <unistd.h>

#include <atomic>

#include "api.hpp"

namespace tracebay::rocm::callbacks {

api::CallbackFunction on_symbol;
api::CallbackFunction on_allocation;
api::CallbackFunction on_marker;
api::CallbackFunction on_naming;
api::CallbackFunction on_hip_call;
api::CallbackFunction on_rccl_call;
api::CallbackFunction on_enqueue;
api::RequestFunction on_launch;
api::BufferFunction on_buffer;

// The process that has used a GPU; or 0.
inline constinit std::atomic<pid_t> gpu_user{0};

// There the SDK delivers the parent's records again, and no GPU can be used.
inline bool is_child_of_gpu_user() { return gpu_user != 0 && gpu_user != getpid(); }

}  // namespace tracebay::rocm::callbacks
