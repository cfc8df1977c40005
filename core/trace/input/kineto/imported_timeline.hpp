// Links the events of a parsed file, and replays them with all that only its end could tell.
#pragma once

#include <memory>
#include <vector>

#include "core/trace/input/kineto/event_store.hpp"
#include "core/trace/input/kineto/rows.hpp"
#include "core/trace/link/links.hpp"

namespace tracebay::import {

class ImportedTimeline final : public timeline::Timeline {
public:
  struct Parts {
    timeline::SharedStorage storage;
    timeline::Info info;
    std::int64_t base_time = 0;
    EventStore store;
    std::vector<Placement> placements;  // By row.
  };

  struct Linking {
    const std::vector<Row>& rows;
    bool by_process;
    bool needs_lanes;
  };

  ImportedTimeline(Parts parts, const Linking& how);

  [[nodiscard]] const timeline::Info& info() const override { return parts_.info; }
  timeline::Symbols& symbols() override { return *parts_.storage.symbols; }
  void rewind() override;
  bool next(timeline::Batch& batch) override;

  [[nodiscard]] bool has_device_work() const { return has_device_work_; }
  void add_notice(std::string text) { parts_.info.notices.push_back({0, std::move(text)}); }

private:
  void link(const Linking& how);
  void add_extra_lanes();
  timeline::Kind kernel_kind(timeline::Symbol name);
  [[nodiscard]] timeline::Event placed(const StoredEvent& stored);

  Parts parts_;
  linking::Links links_;
  std::vector<timeline::Kind> kernel_kinds_;     // By symbol.
  std::vector<std::vector<std::int64_t>> tids_;  // By index into Info::lanes, and then by lane.
  bool has_device_work_ = false;
  std::size_t next_block_ = 0;
  std::uint64_t next_ordinal_ = 0;
};

}  // namespace tracebay::import
