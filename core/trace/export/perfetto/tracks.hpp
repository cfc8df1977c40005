// Perfetto's tracks for a timeline's rows. Each is described when it is first used.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/trace/export/perfetto/sequence.hpp"
#include "core/trace/input/capture/lanes.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::exporting::perfetto {

class Tracks {
public:
  Tracks(const timeline::Info& info, Sequence& sequence);

  // Where a slice or an instant goes. Events must come in time order. An end closes the newest
  // slice of its track, so a slice that would not nest goes on an extra lane of its row.
  std::uint64_t place(const timeline::Event& event);

  std::uint64_t counter(const timeline::Event& event, std::string_view series);

  // A track that belongs to no process or device.
  std::uint64_t add_top_level(std::string_view name);

private:
  using RowKey = std::pair<std::int64_t, std::int64_t>;

  struct Group {
    std::uint64_t uuid = 0;
    bool is_process = false;
  };

  struct Row {
    timeline::NestingLanes lanes;
    std::vector<std::uint64_t> uuids;  // By lane.
  };

  const Group& group(std::int64_t pid);
  std::uint64_t add_lane(const timeline::Event& event, bool extra);
  template <typename Describe>
  std::uint64_t add(Describe describe);

  const timeline::Info& info_;
  Sequence& sequence_;
  std::uint64_t last_uuid_ = 0;
  std::map<RowKey, const timeline::Lane*> named_rows_;
  std::map<std::int64_t, Group> groups_;
  std::map<RowKey, Row> rows_;
  std::map<std::pair<std::int64_t, std::string>, std::uint64_t> counters_;
};

}  // namespace tracebay::exporting::perfetto
