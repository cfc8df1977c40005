// Ranges that belong to no thread, and that any may end. All but the last two need a WriteTurn.
#pragma once

#include <cstdint>

#include "core/host/session/described.hpp"
#include "core/host/writer/write_turn.hpp"

namespace tracebay::session::detached {

inline constexpr const char* too_many = "too many ranges were open across threads";

// Gives its id, or 0 if it had to be dropped.
std::uint64_t start(const capture::WriteTurn& turn, const Described& range) noexcept;

// Adds the arguments of `more`. False if no such range is open.
bool finish(const capture::WriteTurn& turn, std::uint64_t id, const Described& more) noexcept;

// At the end of a capture: marks those that are open as unfinished.
void finish_all();

void forget_after_fork();

}  // namespace tracebay::session::detached
