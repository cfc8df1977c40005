// A framework's ranges, steps, instants, counters and operator scopes, into the active capture.
// Each function gives what was wrong with the call, if anything.
#pragma once

#include <tracebay/types.h>

#include <cstddef>
#include <cstdint>

namespace tracebay::session::annotations {

struct Fault {
  tracebay_status status = TRACEBAY_OK;
  const char* text = nullptr;
};

Fault begin_range(const char* name, const tracebay_arg* args, std::size_t arg_count,
                  std::uint64_t& id) noexcept;
Fault end_range(std::uint64_t id) noexcept;

// Any thread may finish one of these.
Fault start_range(const char* name, const tracebay_arg* args, std::size_t arg_count,
                  std::uint64_t& id) noexcept;
Fault finish_range(std::uint64_t id) noexcept;

Fault begin_step(std::uint64_t number) noexcept;
void end_step() noexcept;

Fault instant(const char* name, const tracebay_arg* args, std::size_t arg_count) noexcept;
Fault counter(const char* name, double value) noexcept;

Fault push_operator(std::uint64_t id) noexcept;
Fault pop_operator() noexcept;

// Ids that were given out so far belong to an earlier capture, and ending them does nothing.
void start_new_ids();

}  // namespace tracebay::session::annotations
