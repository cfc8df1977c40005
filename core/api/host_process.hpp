// The library's place in its process: where it was loaded from, and its fork and exit handlers.
#pragma once

#include <string>

namespace tracebay::api {

// The folder that holds this library.
std::string library_folder();

// Installs the fork and exit handlers. Call it before the first session is created.
void join_process();

}  // namespace tracebay::api
