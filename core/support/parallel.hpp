// Spreading the reading of traces over the cores.
#pragma once

#include <cstddef>
#include <functional>
#include <thread>
#include <vector>

namespace tracebay {

// Those that the process may run on.
std::size_t usable_cores();

// Up to `count` threads, as the system allows. They take no signals, which belong to a program that
// reads its own session.
std::vector<std::jthread> start_helpers(std::size_t count, const std::function<void()>& work);

// Calls `work` with each index below `count`, on up to 32 cores. After a failure no more are begun,
// and that of the lowest index is thrown.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace tracebay
