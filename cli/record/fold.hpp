// A process that ends suddenly leaves its pool, which is mostly empty, beside its capture.
#pragma once

#include <string>

namespace tracebay::cli {

// Appends what only the pool has to the capture file, and removes the pool. Leaves both as they are
// if the process lives, either file is damaged, or there is no room.
void fold_pool(const std::string& capture_path);

}  // namespace tracebay::cli
