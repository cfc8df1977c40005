// Several copies of the library in one process, as when a framework ships its own.
#pragma once

namespace tracebay::api {

// If another copy came first, passes all calls of the C API to it from now on.
bool join_earlier_copy();

// Sets tracebay_recording.
void announce_recording(bool running);

}  // namespace tracebay::api
