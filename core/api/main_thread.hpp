// A process whose main thread has called pthread_exit ends with its last thread. Ours must not
// count.
#pragma once

namespace tracebay::api {

// Does nothing on another thread.
void watch_main_thread();

}  // namespace tracebay::api
