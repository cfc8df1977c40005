// Which process each device of a file worked for. Only the correlations can tell.
#pragma once

#include <cstdint>
#include <vector>

#include "core/trace/input/kineto/event_store.hpp"
#include "core/trace/input/kineto/rows.hpp"

namespace tracebay::import {

struct Launchers {
  // Some correlation was launched in several processes, so each process must be joined apart.
  bool share_correlations = false;
  bool are_guessed = false;  // For some device, from the order of the events.
};

// Sets Row::launcher.
Launchers find_launchers(const EventStore& store, std::vector<Row>& rows);

}  // namespace tracebay::import
