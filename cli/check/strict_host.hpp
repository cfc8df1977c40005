// A host table that keeps no records, and tells of each call that breaks the ABI.
#pragma once

#include <tracebay/plugin.h>

#include <functional>

#include "cli/check/sink.hpp"

namespace tracebay::check {

// With `from_the_future`, it is longer and has a higher minor version, as a later release would.
const tracebay_host* strict_host(bool from_the_future);

tracebay_sink open_sink(std::uint64_t kinds);

// Calls `use` under the host's lock.
void with_sink(tracebay_sink sink, const std::function<void(Sink&)>& use);
// For a plugin's call. False if the sink is refused.
bool with_started_sink(tracebay_sink number, const std::string& call,
                       const std::function<void(Sink&)>& use);

// fork(), at a moment when no other thread holds the host's lock.
int fork_outside_the_host();

}  // namespace tracebay::check
