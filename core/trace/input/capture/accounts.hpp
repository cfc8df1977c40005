// What became of each source's records: how many were written, left out, changed or never came.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "core/trace/input/capture/launch_count.hpp"
#include "core/trace/input/capture/part_finder.hpp"
#include "core/trace/input/capture/records.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::timeline {

class Accounts {
public:
  // `ended_suddenly`: the process had no chance to report what it still awaited.
  Accounts(const capture::CaptureFile& file, bool ended_suddenly);

  // If there is one, only the chunks that this part needs will be added.
  void restrict_to(const std::optional<Times>& part);
  [[nodiscard]] bool needs_times() const { return has_edges_; }

  // A plugin's record or an annotation, which must be the walk's current one.
  void add(const RecordWalk& walk, const Record& record);

  // Adds counts and notices to `info`. `annotated`: the process has ranges or operators.
  void finish(const RecordWalk& walk, bool annotated, Info& info);

private:
  struct Tally {
    std::uint64_t records = 0;
    std::uint64_t launches = 0;
    std::uint64_t stated_launches = 0;  // Those whose schema says that work follows.
    std::uint64_t calls = 0;            // With a correlation.
    std::uint64_t work = 0;             // Also what is left out.
    std::uint64_t unkept = 0;
    std::map<Fault, std::uint64_t> faults;
  };

  void add_call(const Record& record, Tally& tally);
  // Whether the work of a launch at this time would be among the records.
  [[nodiscard]] bool is_watched(std::int64_t time) const;

  const capture::CaptureFile& file_;
  bool ended_suddenly_;
  bool has_edges_;
  bool is_part_ = false;
  Times watched_{INT64_MIN, INT64_MAX};
  std::map<std::int64_t, std::int64_t> pauses_;  // When each began, by when it ended.
  std::vector<Tally> tallies_;
  LaunchCount launches_;
};

inline void Accounts::add(const RecordWalk& walk, const Record& record) {
  Tally& tally = tallies_[record.source];
  ++tally.records;
  tally.unkept += walk.has_unkept_text() ? 1 : 0;
  if (record.on_device && record.shape == Shape::slice && record.kind != Kind::counter) {
    ++tally.work;
    launches_.add_work(record.source, record.correlation);
  }
  if (record.fault != Fault::none) {
    ++tally.faults[record.fault];
  } else if (!record.on_device && record.schema != nullptr && !record.is_table_row) {
    add_call(record, tally);
  }
}

inline void Accounts::add_call(const Record& record, Tally& tally) {
  const std::uint32_t work = record.schema->work;
  const bool is_stated = work == TRACEBAY_WORK_EXPECTED || work == TRACEBAY_WORK_LIKELY;
  tally.calls += record.correlation != 0 ? 1 : 0;
  if (has_edges_ && !is_watched(record.start)) {
    return;
  }
  tally.launches += is_stated || (work == 0 && record.flow == Flow::start) ? 1 : 0;
  tally.stated_launches += is_stated ? 1 : 0;
  if (is_stated && record.correlation != 0 && (work == TRACEBAY_WORK_EXPECTED || ended_suddenly_)) {
    launches_.add_launch(record.source, record.correlation);
  }
}

}  // namespace tracebay::timeline
