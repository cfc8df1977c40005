// Lets commands reach a session through its capture folder, and shows that the process lives.
#pragma once

#include <memory>

#include "core/host/session/session.hpp"

namespace tracebay::api {

// Before its first record, from which on a thread serves the requests.
void serve_requests(const std::shared_ptr<session::Session>& session);

}  // namespace tracebay::api
