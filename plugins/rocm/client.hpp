// The process's one client of the SDK. It lasts from the SDK's start to its end, whatever sessions
// come and go. Any thread may call these.
#pragma once

#include <cstdint>

#include "api.hpp"
#include "catalog.hpp"

namespace tracebay::rocm::client {

// From now on `configure` says yes.
void enlist(bool all_calls);

// The SDK asks each library that might be a client. Null declines.
const api::ClientFunctions* configure(std::uint32_t version, api::ClientId* id);

// Null until the SDK has started with this client.
const Catalog* catalog();

// Users report that these hang a program if tracing starts or stops while its queues are in use.
constexpr bool must_trace_throughout(std::uint32_t version) {
  return version >= api::version(1, 3);
}

// Whether calls and work are wanted. It may be said before the SDK has started.
void set_tracing(bool on);

// Gives the session what the SDK holds. Does nothing once the SDK has ended.
void flush();

void continue_in_child();

}  // namespace tracebay::rocm::client
