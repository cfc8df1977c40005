// Perfetto's tracks for a timeline's rows. Each is described when it is first used.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/trace/export/perfetto/packet_file.hpp"
#include "core/trace/link/lanes.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::exporting::perfetto {

class Tracks {
public:
  Tracks(const timeline::Info& info, PacketFile& file);

  // A number for the event's row. Events may come in any order.
  std::uint32_t row_of(const timeline::Event& event);

  // Where a slice or an instant goes. These must come in time order. An end closes the newest slice
  // of its track, so a slice that would not nest goes on an extra lane of its row.
  std::uint32_t place(std::uint32_t number, std::int64_t start, std::int64_t end);

  std::uint32_t counter(const timeline::Event& event, std::string_view series);

  // A track that belongs to no process or device.
  std::uint32_t add_top_level(std::string_view name);

private:
  using RowKey = std::pair<std::int64_t, std::int64_t>;

  struct Group {
    std::uint32_t uuid = 0;
    bool is_process = false;
  };

  struct Row {
    RowKey key;
    bool on_device;
    bool is_thread;  // And not an extra lane of one.
    linking::NestingLanes lanes;
    std::vector<std::uint32_t> uuids;  // By lane.
  };

  const Group& group(std::int64_t pid);
  std::uint32_t add_lane(const Row& row, bool extra);
  std::uint32_t add(Message<Track> track);

  const timeline::Info& info_;
  PacketFile& file_;
  std::uint32_t last_uuid_ = 0;
  std::map<RowKey, const timeline::Lane*> named_rows_;
  std::map<std::int64_t, Group> groups_;
  std::map<RowKey, std::uint32_t> row_numbers_;
  std::vector<Row> rows_;
  std::map<std::pair<std::int64_t, std::string>, std::uint32_t> counters_;
};

}  // namespace tracebay::exporting::perfetto
