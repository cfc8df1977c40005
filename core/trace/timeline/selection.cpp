#include "core/trace/timeline/selection.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>
#include <tuple>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/support/units.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::timeline {
namespace {

std::optional<std::uint64_t> parse_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && stop == text.end() ? std::optional(number) : std::nullopt;
}

std::optional<std::int64_t> parse_moment(const std::optional<std::string>& text, const char* flag) {
  return text ? std::optional(parse_time(*text, flag, /*may_be_zero=*/true).count()) : std::nullopt;
}

// Stretches of time that do not touch.
class Intervals {
public:
  void add(std::int64_t from, std::int64_t to) { items_.emplace_back(from, to); }

  void normalise() {
    std::ranges::sort(items_);
    std::size_t kept = 0;
    for (const auto& item : items_) {
      if (kept != 0 && item.first <= items_[kept - 1].second) {
        items_[kept - 1].second = std::max(items_[kept - 1].second, item.second);
      } else {
        items_[kept++] = item;
      }
    }
    items_.resize(kept);
  }

  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] std::int64_t first() const { return items_.front().first; }
  [[nodiscard]] std::int64_t last() const { return items_.back().second; }

  [[nodiscard]] bool contains(std::int64_t time) const {
    const auto next = std::ranges::upper_bound(items_, time, {}, &Item::second);
    return next != items_.end() && next->first <= time;
  }

private:
  using Item = std::pair<std::int64_t, std::int64_t>;

  std::vector<Item> items_;
};

struct FlowEnd {
  std::uint64_t launch;
  std::uint64_t position;
  Flow flow;
  std::uint16_t arrow;

  bool operator<(const FlowEnd& other) const {
    return std::tie(launch, flow, arrow) < std::tie(other.launch, other.flow, other.arrow);
  }
};

// What becomes of a flow's start or end, once others are gone.
struct FlowChange {
  std::uint64_t position;  // Among the events that are kept.
  std::uint16_t arrow;
  bool removed;

  bool operator<(const FlowChange& other) const { return position < other.position; }
};

class Selected final : public Stage {
public:
  Selected(Timeline& input, const Selection& selection)
      : Stage(input),
        from_(selection.from ? info_.start + *selection.from : no_time),
        to_(selection.to ? info_.start + *selection.to : std::numeric_limits<std::int64_t>::max()) {
    if (!selection.steps.empty()) {
      find_steps(selection.steps);
    }
    survey();
  }

  void rewind() override {
    input_.rewind();
    changes_.rewind();
    position_ = 0;
  }

  bool next(Batch& batch) override {
    if (!input_.next(batch)) {
      return false;
    }
    std::erase_if(batch.events, [&](const Event& event) { return !keeps(event); });
    for (Event& event : batch.events) {
      if (const FlowChange* change = changes_.peek(); change && change->position == position_) {
        event.flow = change->removed ? Flow::none : event.flow;
        event.arrow = change->arrow;
        changes_.pop();
      }
      ++position_;
    }
    return true;
  }

private:
  [[nodiscard]] bool keeps(const Event& event) const {
    // A slice that only touches the edge of the time is not in it.
    const bool in_time = event.start == event.end ? event.start >= from_ && event.start <= to_
                                                  : event.end > from_ && event.start < to_;
    if (!in_time || all_steps_.empty()) {
      return in_time;
    }
    const Intervals& own = steps_[info_.sources[event.source].process];
    return (own.empty() ? all_steps_ : own)
        .contains(event.launched != no_time ? event.launched : event.start);
  }

  void find_steps(const std::vector<StepRange>& wanted) {
    steps_.resize(info_.processes.size());
    std::vector<bool> stepped(steps_.size());
    std::optional<StepRange> present;
    for_each_event(input_, [&](const Event& event) {
      const std::optional<std::uint64_t> step = step_number(event);
      if (!step) {
        return;
      }
      const std::uint32_t process = info_.sources[event.source].process;
      present = {std::min(present ? present->first : *step, *step),
                 std::max(present ? present->last : *step, *step)};
      stepped[process] = true;
      if (std::ranges::any_of(wanted, [&](const StepRange& range) {
            return range.first <= *step && *step <= range.last;
          })) {
        const std::int64_t end = std::max(event.end, event.start + 1);
        steps_[process].add(event.start, end);
        all_steps_.add(event.start, end);
      }
    });
    if (all_steps_.empty()) {
      throw invalid_argument(present ? "the trace has none of these steps; its steps run from " +
                                           std::to_string(present->first) + " to " +
                                           std::to_string(present->last)
                                     : "the trace has no steps");
    }
    // Only a process that has no steps at all goes by those of the others.
    for (std::size_t process = 0; process < steps_.size(); ++process) {
      if (stepped[process] && steps_[process].empty()) {
        steps_[process].add(no_time, no_time);
      }
      steps_[process].normalise();
    }
    all_steps_.normalise();
  }

  // Narrows the trace's own times, and finds the flows that lose an end.
  void survey() {
    Sorter<FlowEnd> ends;
    std::uint64_t position = 0;
    std::int64_t last_end = no_time;
    bool has_work = false;
    for_each_event(input_, [&](const Event& event) {
      if (keeps(event)) {
        if (event.flow != Flow::none) {
          ends.push({event.launch, position, event.flow, event.arrow});
        }
        has_work |= event.on_device() && event.kind != Kind::counter;
        last_end = std::max(last_end, event.end);
        ++position;
      }
    });
    mend_flows(ends);
    if (!info_.sources.empty() && (position == 0 || (!has_work && has_device_rows()))) {
      const double seconds = static_cast<double>(info_.end - info_.start) / 1e9;
      info_.notices.push_back(
          {0,
           concat("the part that was asked for ", position == 0 ? "is empty" : "has no device work",
                  "; the whole trace runs from 0 to ", std::to_string(seconds), " seconds")});
    }
    if (!all_steps_.empty()) {
      info_.start = std::max(info_.start, all_steps_.first());
      info_.end = std::max(all_steps_.last(), last_end);
    }
    info_.end = std::max(info_.start, std::min(info_.end, to_));
    info_.start = std::clamp(from_, info_.start, info_.end);
  }

  [[nodiscard]] bool has_device_rows() const {
    return std::ranges::any_of(info_.lanes, [&](const Lane& lane) {
      return std::ranges::count(info_.devices, lane.pid, &Device::id) != 0;
    });
  }

  void mend_flows(Sorter<FlowEnd>& ends) {
    const auto change = [&](const FlowEnd& end, std::uint16_t arrow, bool removed) {
      if (removed || arrow != end.arrow) {
        changes_.push({end.position, arrow, removed});
      }
    };
    for (ends.rewind(); ends.peek() != nullptr;) {
      const FlowEnd first = *ends.peek();
      int count = 0;
      for (ends.pop(); first.flow == Flow::start && ends.peek() != nullptr &&
                       ends.peek()->launch == first.launch;
           ends.pop()) {
        change(*ends.peek(), static_cast<std::uint16_t>(count++), false);
      }
      change(first, static_cast<std::uint16_t>(std::max(count, 1) - 1), count == 0);
    }
  }

  std::int64_t from_;
  std::int64_t to_;
  std::vector<Intervals> steps_;  // By process.
  Intervals all_steps_;
  Sorter<FlowChange> changes_;
  std::uint64_t position_ = 0;
};

}  // namespace

Selection parse_selection(const std::optional<std::string>& from,
                          const std::optional<std::string>& to,
                          const std::optional<std::string>& steps) {
  Selection selection{parse_moment(from, "--from"), parse_moment(to, "--to")};
  if (selection.from && selection.to && *selection.to < *selection.from) {
    throw invalid_argument("--to lies before --from");
  }
  if (!steps) {
    return selection;
  }
  const auto misuse = [&] {
    return invalid_argument("--steps takes numbers and ranges, such as 3,5-7, not \"" + *steps +
                            "\"");
  };
  for (const std::string_view part : split(*steps, ',')) {
    const std::size_t dash = part.find('-');
    const auto first = parse_number(trimmed(part.substr(0, dash)));
    const auto last =
        dash == std::string_view::npos ? first : parse_number(trimmed(part.substr(dash + 1)));
    if (!first || !last || *last < *first) {
      throw misuse();
    }
    selection.steps.push_back({*first, *last});
  }
  if (selection.steps.empty()) {
    throw misuse();
  }
  return selection;
}

std::span<const Notice> added_notices(const Timeline& part, const Timeline& input) {
  return std::span(part.info().notices).subspan(input.info().notices.size());
}

std::optional<std::uint64_t> step_number(const Event& event) {
  const std::string_view name = event.name.text();
  if (event.on_device() || event.shape != Shape::slice || !name.starts_with(step_prefix)) {
    return std::nullopt;
  }
  return parse_number(name.substr(step_prefix.size()));
}

std::unique_ptr<Timeline> selected(Timeline& input, const Selection& selection) {
  return std::make_unique<Selected>(input, selection);
}

}  // namespace tracebay::timeline
