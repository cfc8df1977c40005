// Replays the events of a parsed file, with all that only its end could tell.
#pragma once

#include <memory>
#include <vector>

#include "core/trace/input/kineto/event_store.hpp"
#include "core/trace/input/kineto/launch_join.hpp"
#include "core/trace/input/kineto/overlaps.hpp"
#include "core/trace/input/kineto/rows.hpp"

namespace tracebay::import {

struct ImportedParts {
  Storage storage;
  timeline::Info info;
  std::int64_t base_time = 0;
  timeline::Sorter<Link> links;
  timeline::Sorter<Move> moves{storage.file};
  std::vector<Placement> placements;  // By row.
};

std::unique_ptr<timeline::Timeline> imported_timeline(ImportedParts parts, EventStore store);

}  // namespace tracebay::import
