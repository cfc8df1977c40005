// Ends whatever records when the process exits.
#pragma once

namespace tracebay::api {

// Call this once, before the first session is created.
void install_exit_handlers();

void own_exit_after_fork();

}  // namespace tracebay::api
