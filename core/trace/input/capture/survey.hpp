// The first walk over a capture file's records. It checks and counts them and, if asked to, hands
// them to the linker.
#pragma once

#include <optional>

#include "core/trace/input/capture/arguments.hpp"
#include "core/trace/input/capture/capture_file.hpp"
#include "core/trace/input/capture/captures.hpp"
#include "core/trace/input/capture/layout.hpp"
#include "core/trace/input/capture/part_finder.hpp"
#include "core/trace/link/links.hpp"
#include "core/trace/timeline/shared_storage.hpp"

namespace tracebay::timeline {

// What a second walk needs, to turn each record into an event.
struct Survey {
  struct Options {
    std::optional<SessionWindow> window;
    Depth depth = Depth::links;
    std::optional<Part> part;
    bool will_be_merged = false;
    Progress progress;
  };

  Survey(capture::CaptureFile& file, const Options& options, const SharedStorage& storage);

  Info info;
  Layout layout;
  linking::Links links;
  Sorter<RunningTotal> totals;
  std::uint64_t range_offset = 0;  // Added to a range's id to give one that no operator has.
};

}  // namespace tracebay::timeline
