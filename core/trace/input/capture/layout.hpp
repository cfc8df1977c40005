// The rows that one process's events are drawn on, and the numbers and names that they get.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "core/trace/input/capture/catalog.hpp"
#include "core/trace/input/capture/records.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::timeline {

// A thread or a track that has events.
struct Row {
  bool on_device = false;
  std::uint32_t place = 0;  // A track's id, or a Linux thread id.

  // Set by Layout::finish.
  std::int64_t pid = 0;
  std::int64_t stream = -1;
  std::int64_t vendor_device = -1;
  std::uint64_t queue_handle = 0;
  std::vector<std::int64_t> tids;  // By lane.
};

class Layout {
public:
  explicit Layout(const capture::Catalog& catalog) : catalog_(catalog) {}

  // Adds the row at first use.
  std::uint32_t row_of(const Record& record) {
    capture::IdMap<std::uint32_t>& rows = record.on_device ? track_rows_ : thread_rows_;
    if (const std::uint32_t* row = rows.find(record.place)) {
      return *row;
    }
    rows_.push_back({record.on_device, record.place});
    return rows[record.place] = static_cast<std::uint32_t>(rows_.size() - 1);
  }

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

  // Numbers the devices, streams and lanes, and describes them in `info`.
  // `lane_counts` is by row, or empty for one lane each.
  void finish(std::span<const std::uint32_t> lane_counts, Info& info);

  // The Device::id for a vendor's index, or the index itself if no such device was declared.
  [[nodiscard]] std::uint64_t device_id(std::uint16_t source, std::uint64_t index) const;

private:
  [[nodiscard]] const capture::Track& track_of(const Row& row) const;
  [[nodiscard]] capture::DeviceKey device_of(const Row& row) const;
  void number_devices(const std::vector<Row*>& tracks, Info& info);
  void number_streams(const std::vector<Row*>& tracks);
  void place_tracks(std::vector<Row*> tracks, Info& info);
  void place_threads(Info& info);

  const capture::Catalog& catalog_;
  std::vector<Row> rows_;
  capture::IdMap<std::uint32_t> track_rows_;
  capture::IdMap<std::uint32_t> thread_rows_;
  std::map<capture::DeviceKey, std::int64_t> device_ids_;
};

}  // namespace tracebay::timeline
