#include "core/trace/tables/chosen_part.hpp"

#include <algorithm>
#include <utility>

namespace tracebay::tables {

// The inputs one after the other, with as much of an Info as a selection reads. Only the events'
// sources are renumbered.
class ChosenPart::Chain final : public timeline::Timeline {
public:
  explicit Chain(std::vector<Timeline*> inputs) : inputs_(std::move(inputs)), end_(inputs_.size()) {
    for (const Timeline* input : inputs_) {
      const timeline::Info& own = input->info();
      info_.start = first_sources_.empty() ? own.start : std::min(info_.start, own.start);
      info_.end = std::max(info_.end, own.end);
      first_sources_.push_back(static_cast<std::uint32_t>(info_.sources.size()));
      for (const timeline::Source& source : own.sources) {
        info_.sources.push_back(
            {.process = static_cast<std::uint32_t>(info_.processes.size() + source.process)});
      }
      info_.processes.resize(info_.processes.size() + own.processes.size());
      info_.devices.insert(info_.devices.end(), own.devices.begin(), own.devices.end());
      info_.lanes.insert(info_.lanes.end(), own.lanes.begin(), own.lanes.end());
    }
  }

  [[nodiscard]] const timeline::Info& info() const override { return info_; }
  timeline::Symbols& symbols() override { return inputs_.front()->symbols(); }
  void rewind() override { go_to(first_); }

  bool next(timeline::Batch& batch) override {
    for (; current_ < end_; go_to(current_ + 1)) {
      if (inputs_[current_]->next(batch)) {
        for (timeline::Event& event : batch.events) {
          event.source += first_sources_[current_];
          event.flow = timeline::Flow::none;
        }
        return true;
      }
    }
    return false;
  }

  // Leaves the others out from now on. Gives what was added to the input's sources.
  std::uint32_t keep_only(std::size_t input) {
    first_ = input;
    end_ = input + 1;
    return first_sources_[input];
  }

private:
  void go_to(std::size_t input) {
    current_ = input;
    if (current_ < end_) {
      inputs_[current_]->rewind();
    }
  }

  std::vector<Timeline*> inputs_;
  std::vector<std::uint32_t> first_sources_;
  timeline::Info info_;
  std::size_t first_ = 0;
  std::size_t end_;
  std::size_t current_ = 0;
};

ChosenPart::ChosenPart(std::vector<timeline::Timeline*> inputs,
                       const timeline::Selection& selection)
    : chain_(std::make_unique<Chain>(std::move(inputs))),
      selected_(timeline::selected(*chain_, selection)) {}

ChosenPart::~ChosenPart() = default;

std::span<const timeline::Notice> ChosenPart::notices() const {
  return timeline::added_notices(*selected_, *chain_);
}

void ChosenPart::read(std::size_t input, const std::function<void(const timeline::Event&)>& visit) {
  const std::lock_guard lock(reading_);
  const std::uint32_t first_source = chain_->keep_only(input);
  timeline::for_each_event(*selected_, [&](timeline::Event event) {
    event.source -= first_source;
    visit(event);
  });
}

}  // namespace tracebay::tables
