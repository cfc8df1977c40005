// One capture file as a timeline: a walk over its records, zipped with their plan.
#pragma once

#include <memory>
#include <optional>

#include "core/trace/input/capture/arguments.hpp"
#include "core/trace/input/capture/capture_file.hpp"
#include "core/trace/input/capture/layout.hpp"
#include "core/trace/input/capture/plan.hpp"
#include "core/trace/input/capture/planner.hpp"
#include "core/trace/input/capture/records.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::timeline {

// What the files that are opened together have in common.
struct SharedStorage {
  std::shared_ptr<Symbols> symbols = std::make_shared<Symbols>();
  std::shared_ptr<SpillFile> spill = std::make_shared<SpillFile>();
  bool crowded = false;  // So many files that none may keep its plan in memory.
};

class CaptureTimeline final : public Timeline {
public:
  CaptureTimeline(std::unique_ptr<capture::CaptureFile> file, const PlanOptions& options,
                  SharedStorage shared);

  [[nodiscard]] const Info& info() const override { return info_; }
  Symbols& symbols() override { return *shared_.symbols; }
  void rewind() override;
  bool next(Batch& batch) override;

  void add_damage(const Damage& damage) { info_.damage.push_back(damage); }

private:
  void rest();
  void add_event(const Record& record, Batch& batch);
  void link(const Record& record, Event& event);
  void add_spans(std::uint64_t ordinal, Batch& batch);

  std::unique_ptr<capture::CaptureFile> file_;
  std::optional<SessionWindow> window_;
  SharedStorage shared_;
  Info info_;
  Layout layout_;
  Plan plan_;
  ArgumentDecoder decoder_;
  Symbol span_category_;
  Event blank_;
  std::optional<RecordWalk> walk_;
};

}  // namespace tracebay::timeline
