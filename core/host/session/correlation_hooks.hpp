// The attached backends that want to hear of framework ids. The list only grows until it is
// cleared.
#pragma once

#include <tracebay/plugin.h>

#include <atomic>
#include <cstdint>

#include "core/host/writer/producer.hpp"

namespace tracebay::session::hooks {

inline std::atomic<std::uint32_t> count{0};

void add(const tracebay_correlation_extension& extension, void* instance);

// Returns once no call to the hook is in progress.
void remove(const void* instance);

// Between sessions, when all have been removed.
void clear();

void forget_after_fork();

// Within a WriteTurn. push gives how many hooks it told, which is how many pop must tell.
std::uint32_t push(capture::Producer& producer, std::uint32_t scope, std::uint64_t id);
void pop(capture::Producer& producer, std::uint32_t scope, std::uint32_t told);
void name_stream(capture::Producer& producer, const char* api, std::uint64_t handle,
                 const char* name);

}  // namespace tracebay::session::hooks
