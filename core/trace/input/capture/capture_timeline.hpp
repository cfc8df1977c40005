// One capture file as a timeline: a walk over its records, zipped with their survey.
#pragma once

#include <memory>
#include <optional>

#include "core/trace/input/capture/records.hpp"
#include "core/trace/input/capture/survey.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::timeline {

class CaptureTimeline final : public Timeline {
public:
  // `is_one_of_many`: it may keep nothing in memory between readings.
  CaptureTimeline(std::unique_ptr<capture::CaptureFile> file, const Survey::Options& options,
                  SharedStorage storage, bool is_one_of_many);

  [[nodiscard]] const Info& info() const override { return survey_.info; }
  Symbols& symbols() override { return *storage_.symbols; }
  void rewind() override;
  bool next(Batch& batch) override;

  void add_damage(const Damage& damage) { survey_.info.damage.push_back(damage); }

private:
  void rest();
  void add_event(const Record& record, Batch& batch);
  void set_external_ids(Event& event, bool range_is_linked) const;
  void add_spans(std::uint64_t ordinal, Batch& batch);

  std::unique_ptr<capture::CaptureFile> file_;
  std::optional<SessionWindow> window_;
  SharedStorage storage_;
  bool is_one_of_many_;
  Survey survey_;
  ArgumentDecoder decoder_;
  Symbol span_category_;
  Event blank_;
  std::optional<RecordWalk> walk_;
};

}  // namespace tracebay::timeline
