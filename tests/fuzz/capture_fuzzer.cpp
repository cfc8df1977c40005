// Reads arbitrary bytes as a capture, followed by its pool if they hold one. Whatever opens must
// keep the timeline's promises, and export as strict JSON. So must a part of it, and its snapshot.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "core/format/checksum.hpp"
#include "core/format/entries.hpp"
#include "core/format/format.hpp"
#include "core/support/error.hpp"
#include "core/trace/export/export.hpp"
#include "core/trace/input/capture/captures.hpp"
#include "core/trace/input/capture/process_status.hpp"
#include "core/trace/input/capture/snapshot.hpp"
#include "core/trace/timeline/selection.hpp"
#include "core/trace/timeline/time_order.hpp"

namespace {

namespace capture = tracebay::capture;
namespace fs = std::filesystem;
using namespace tracebay::timeline;

void require(bool holds, const char* promise) {
  if (!holds) {
    std::fprintf(stderr, "broken promise: %s\n", promise);
    std::abort();
  }
}

struct Folder {
  fs::path path = fs::temp_directory_path() / ("capture-fuzzer-" + std::to_string(getpid()));

  Folder() { fs::create_directory(path); }
  ~Folder() { fs::remove_all(path); }

  void write(const char* name, const std::string& bytes) const {
    std::ofstream(path / name, std::ios::binary) << bytes;
  }
};

std::string_view text_of(const capture::Magic& magic) { return {magic.data(), magic.size()}; }

// Mends checksums and sizes, which mutations would never get past. A checksum of 0 stays wrong.
template <typename Header>
void seal(std::string& bytes, std::size_t at, std::uint32_t Header::* size, std::size_t end) {
  Header header{};
  if (at + sizeof header > end) {
    return;
  }
  std::memcpy(&header, &bytes[at], sizeof header);
  if (header.checksum != 0) {
    header.*size = static_cast<std::uint32_t>(end - at - sizeof header);
    std::memcpy(&bytes[at], &header, sizeof header);
    header.checksum = capture::checksum(std::string_view(bytes).substr(at + 16, end - at - 16));
    std::memcpy(&bytes[at], &header, sizeof header);
  }
}

// What follows the index's lines becomes the payload.
void seal_indexed(std::string& bytes, std::size_t at, std::size_t end) {
  capture::ChunkHeader header{};
  capture::ChunkFront front{};
  const std::size_t lines_at = at + sizeof header + sizeof front;
  if (lines_at > end) {
    return;
  }
  std::memcpy(&header, &bytes[at], sizeof header);
  std::memcpy(&front, &bytes[at + sizeof header], sizeof front);
  const std::size_t payload_at = lines_at + front.line_count * sizeof(capture::IndexLine);
  if (header.checksum == 0 || payload_at > end) {
    return;
  }
  if (capture::padded(front.payload_size) != end - payload_at) {
    front.payload_size = static_cast<std::uint32_t>(end - payload_at);
  }
  if (front.payload_checksum != 0) {
    front.payload_checksum = capture::checksum(bytes.substr(payload_at, front.payload_size));
  }
  header.size = static_cast<std::uint32_t>(end - at - sizeof header);
  bytes.replace(at, sizeof header, capture::bytes_of(header));
  bytes.replace(at + sizeof header, sizeof front, capture::bytes_of(front));
  header.checksum = capture::checksum(bytes.substr(at + 16, payload_at - at - 16));
  bytes.replace(at, sizeof header, capture::bytes_of(header));
}

std::string sealed(std::string bytes) {
  constexpr std::size_t version_at = offsetof(capture::FileHeader, version);
  const bool is_indexed = bytes.size() > version_at && bytes[version_at] != 1;
  const auto next_chunk = [&](std::size_t from) {
    return std::min(bytes.find(text_of(capture::chunk_magic), from), bytes.size());
  };
  seal(bytes, 0, &capture::FileHeader::info_size, next_chunk(0));
  for (std::size_t at = next_chunk(0); at < bytes.size(); at = next_chunk(at + 1)) {
    is_indexed ? seal_indexed(bytes, at, next_chunk(at + 1))
               : seal(bytes, at, &capture::ChunkHeader::size, next_chunk(at + 1));
  }
  return bytes;
}

void check_events(Timeline& timeline, bool is_whole) {
  const Info& info = timeline.info();
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<std::int64_t>> open_slices;
  std::map<Flow, std::set<std::uint64_t>> flows;
  std::uint64_t count = 0;
  std::int64_t time = no_time;
  for_each_event(*in_time_order(timeline), [&](const Event& event) {
    require(event.start >= std::exchange(time, event.start), "events are in time order");
    require(event.source < info.sources.size() && event.end >= event.start, "events are sound");
    flows[event.flow].insert(event.correlation);
    count += event.launched != no_time && event.correlation == 0 ? 0 : 1;  // Spans are no records.
    if (event.shape == Shape::slice) {
      std::vector<std::int64_t>& ends = open_slices[{event.pid, event.tid}];
      std::erase_if(ends, [&](std::int64_t end) { return end <= event.start; });
      require(ends.empty() || event.end <= ends.back(), "slices nest");
      ends.push_back(event.end);
    }
  });
  require(flows[Flow::start] == flows[Flow::end], "flows have both ends");
  for (const Table& table : info.tables) {
    count += table.rows.size();
  }
  for (const Source& source : info.sources) {
    count += total(source.left_out) - source.written;
  }
  require(count == 0 || !is_whole, "each record is an event, a row, or left out");
}

void check_export(Timeline& timeline, const fs::path& path, const Selection& selection) {
  tracebay::exporting::export_timeline(
      selection.everything() ? timeline : *selected(timeline, selection), path);
  const std::string text = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  require(nlohmann::json::accept(text), "exports are JSON");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const Folder folder;
  const std::string bytes(data, data + size);
  const std::size_t pool = std::min(bytes.find(text_of(capture::pool_magic)), size);
  const std::string file = sealed(bytes.substr(0, pool));
  // The size picks what else is tried.
  const char* name = size / 8 % 2 == 0 ? "a.tbcap" : "a.seg000002.tbcap";
  folder.write(name, file);
  if (pool != size) {
    folder.write("a.tbpool", bytes.substr(pool));
  }
  if (size % 5 == 0) {
    folder.write("a.seg000001.tbcap", file);
  }
  CaptureOptions options;
  if (size % 7 == 0) {
    options.window = {5'000'000'001'000, 5'000'000'100'000};
  }
  if (size % 3 == 0) {
    options.part = {2000, 50000};
  }
  std::unique_ptr<Timeline> timeline;
  try {
    if (size % 11 == 0) {
      capture::read_status(folder.path / name);
      capture::take_snapshot({folder.path / name}, folder.path / "saved", "notice");
      capture::fold_pool(folder.path / name);
    }
    timeline = open_captures({size % 22 == 0 ? folder.path / "saved" : folder.path}, options);
  } catch (const tracebay::Error&) {
    return 0;
  }
  check_events(*timeline, options.part.everything());
  warnings(timeline->info());
  check_export(*timeline, folder.path / "a.json", options.part);
  return 0;
}
