// The sessions that frameworks hold, by number, so that a stale handle is an error and not a crash.
#pragma once

#include <tracebay/tracebay.h>

#include <memory>
#include <vector>

#include "core/api/framework_session.hpp"

namespace tracebay::api {

tracebay_session add_session(std::shared_ptr<FrameworkSession> session);

// These two throw for a number that is not in the table.
std::shared_ptr<FrameworkSession> find_session(tracebay_session number);
std::shared_ptr<FrameworkSession> take_session(tracebay_session number);

std::vector<std::shared_ptr<FrameworkSession>> take_all_sessions();

void forget_sessions_after_fork();

}  // namespace tracebay::api
