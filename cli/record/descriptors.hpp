// The descriptors that `record` was given are the program's.
#pragma once

#include <functional>

namespace tracebay::cli {

// Keeps our own files from the numbers of standard streams that are closed. The program still finds
// those closed.
void reserve_standard_streams();

// Or else a reader would not see the end of the program's output until ours. Only stderr stays.
void let_go_of_inherited_descriptors();

void close_descriptors(const std::function<bool(int)>& is_to_close);

}  // namespace tracebay::cli
