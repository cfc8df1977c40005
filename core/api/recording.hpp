// The recording of a whole process, which TRACEBAY_OUTPUT asks for.
#pragma once

#include <memory>

#include "core/host/session/session.hpp"

namespace tracebay::api {

// Null if there is none, or it has ended. It may still be waiting for its delay.
std::shared_ptr<session::Session> recording();

bool is_whole_process(const session::Session& session);

void stop_recording(session::Patience patience);

// The three fork handlers.
void hold_recording_for_fork();
void release_recording_after_fork();
void resume_recording_in_child();

}  // namespace tracebay::api
