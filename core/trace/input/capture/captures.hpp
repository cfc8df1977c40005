// Captures as a timeline.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/trace/timeline/selection.hpp"
#include "core/trace/timeline/shared_storage.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::capture {
struct Bookmark;
}

namespace tracebay::timeline {

// A part of a recording, in ns of CLOCK_MONOTONIC.
struct SessionWindow {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
};

// How far a capture is read. Each depth costs a fraction of the next.
enum class Depth : std::uint8_t {
  counts,  // The Info's counts, notices and tables are right. The timeline must not be read.
  events,  // They know nothing of each other, and all have the first lane.
  links,
};

struct CaptureOptions {
  // For a session that joined a recording: only records inside it are read and counted. Dropped
  // counts stay those of the whole recording, and a file that is still open gives no notice.
  std::optional<SessionWindow> window;
  // Lets one window go on where an earlier one's reading ended; see CaptureFile::Options.
  std::shared_ptr<const capture::Bookmark> resume;
  std::function<void(std::shared_ptr<const capture::Bookmark>)> take_bookmark;
  Depth depth = Depth::links;
  // Events outside it may be left out. Its times count from the start of the earliest file.
  Selection part;
  // Is read on each side of that time if the files are of several hosts, whose clocks may differ.
  std::int64_t margin_among_hosts = 0;
  Progress progress;
  SharedStorage storage;
};

// True for a folder, and for a file that starts as a capture does.
bool is_capture(const std::string& path);

// Each path is a capture folder or one file of it. An empty folder gives an empty timeline. A file
// that is still being written is read as it stands now. Of two copies, the longer is read.
std::unique_ptr<Timeline> open_captures(const std::vector<std::string>& paths,
                                        const CaptureOptions& options = {});

// The same, with a timeline for each file, in order of rank and then of time.
std::vector<std::unique_ptr<Timeline>> open_each_capture(const std::vector<std::string>& paths,
                                                         const CaptureOptions& options = {});

}  // namespace tracebay::timeline
