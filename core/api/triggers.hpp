// Takes a snapshot of the job when this process is slow, or stalls.
#pragma once

#include <memory>

#include "core/host/session/session.hpp"

namespace tracebay::api {

// Before its first record. It costs a thread only if the configuration has such a trigger.
void watch_triggers(const std::shared_ptr<session::Session>& session);

}  // namespace tracebay::api
