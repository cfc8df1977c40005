// TensorBoard's profiler plugin goes by category, and gives device time to an operator only
// through a `Runtime` call that names the operator's External id.
#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "core/support/text.hpp"
#include "core/trace/export/ranks/edit.hpp"
#include "core/trace/export/ranks/for_tools.hpp"
#include "core/trace/export/ranks/launches.hpp"
#include "core/trace/timeline/selection.hpp"
#include "core/trace/timeline/time_order.hpp"

namespace tracebay::exporting::tools {
namespace {

using timeline::Batch;
using timeline::Event;
using timeline::Kind;

using timeline::operator_category;
constexpr std::string_view call_category = "Runtime";

// On anything but what the plugin expects, these would be miscounted or would stop it loading.
bool has_reserved_category(const Event& event) {
  constexpr std::array<std::string_view, 11> reserved{"cpu_op",
                                                      "operator",
                                                      "runtime",
                                                      "kernel",
                                                      "memory",
                                                      "memcpy",
                                                      "gpu_memcpy",
                                                      "memset",
                                                      "gpu_memset",
                                                      "user_annotation",
                                                      "gpu_user_annotation"};
  return std::ranges::find(reserved, trimmed_lower(event.category.text())) != reserved.end();
}

bool is_operator(const Event& event) {
  return !event.on_device() && event.shape == timeline::Shape::slice &&
         (event.category == operator_category || event.category == timeline::range_category ||
          (event.kind == Kind::communication && !is_call(event)));
}

class ForTensorBoard final : public timeline::Stage {
public:
  explicit ForTensorBoard(std::unique_ptr<Timeline> ordered)
      : Stage(*ordered),
        ordered_(std::move(ordered)),
        launches_(input_, [](const Event& event) { return event.is_work(); }) {
    bool has_steps = false;
    for_each_event(input_, [&](const Event& event) {
      has_steps |= step_number(event).has_value();
      if (is_operator(event) || is_call(event) || event.is_work()) {
        cover(event);
      }
    });
    if (has_steps) {
      only_step_.reset();
    }
  }

  void rewind() override {
    Stage::rewind();
    reading_ = {.last_id = info_.max_external_id, .last_correlation = info_.max_correlation};
  }

  bool next(Batch& batch) override {
    const bool more = input_.next(batch);
    added_.clear();
    if (reading_.position == 0 && only_step_ && !batch.events.empty()) {
      Event& step = added_.emplace_back(*only_step_);
      step.external_id = ++reading_.last_id;
      reading_.step = step;
    }
    for (Event& event : batch.events) {
      ++reading_.position;
      if (event.shape == timeline::Shape::slice) {
        adapt(batch, event);
      }
    }
    batch.events.insert(batch.events.begin(), added_.begin(), added_.end());
    return more;
  }

private:
  struct Operator {
    std::int64_t end;
    std::uint64_t id;
  };

  struct Thread {
    std::vector<Operator> open;
    std::int64_t in_call_until = timeline::no_time;
  };

  struct Reading {
    std::uint64_t position = 0;
    std::uint64_t last_id = 0;
    std::uint64_t last_correlation = 0;
    std::optional<Event> step;  // The latest. Its texts and arguments may be gone.
    std::map<std::pair<std::int64_t, std::int64_t>, Thread> threads;
    std::unordered_map<std::uint64_t, std::uint64_t> operator_by_launch;
  };

  // Left to itself, the plugin breaks down only the span of the operators, if there are any.
  void cover(const Event& event) {
    if (!only_step_) {
      const std::int64_t pid = info_.processes[info_.sources[event.source].process].pid;
      only_step_ = {.kind = Kind::range,
                    .source = event.source,
                    .category = timeline::Symbol(timeline::range_category),
                    .name = timeline::Symbol("ProfilerStep#0"),
                    .start = event.start,
                    .end = event.end,
                    .pid = pid,
                    .tid = pid,
                    .thread = pid};
    }
    only_step_->end = std::max(only_step_->end, event.end);
  }

  void adapt(Batch& batch, Event& event) {
    Edit edit(batch, event);
    hide_false_step(batch, event);
    if (event.is_work()) {
      adapt_work(edit, event);
    } else if (is_operator(event)) {
      adapt_operator(edit, event);
    } else if (is_call(event) && counts_as_runtime(event)) {
      adapt_call(edit, event);
    } else if (has_reserved_category(event)) {
      edit.category("other");
    }
  }

  Thread& thread_at(const Event& event) {
    Thread& thread = reading_.threads[{event.pid, event.thread}];
    std::erase_if(thread.open, [&](const Operator& open) { return open.end <= event.start; });
    return thread;
  }

  void adapt_work(Edit& edit, const Event& work) {
    edit.category(work_category(work.kind));
    const auto found = reading_.operator_by_launch.find(work.launch);
    if (found != reading_.operator_by_launch.end()) {
      edit.external_id(found->second);
    } else if (launches_.find(work) == nullptr && reading_.step) {
      edit.correlation(++reading_.last_correlation);
      edit.external_id(reading_.step->external_id);
      added_.push_back(missing_launch(work, *reading_.step));
    }
  }

  // The plugin takes early work without a launch for the tail of a step that was not traced, and
  // leaves it out. This call of no length ties it to its step, and to no operator.
  static Event missing_launch(const Event& work, const Event& step) {
    return {.kind = Kind::runtime,
            .source = step.source,
            .category = timeline::Symbol(call_category),
            .name = timeline::Symbol("(no launch)"),
            .start = work.start,
            .end = work.start,
            .pid = step.pid,
            .tid = step.tid,
            .thread = step.thread,
            .correlation = work.correlation,
            .external_id = step.external_id};
  }

  void adapt_operator(Edit& edit, const Event& event) {
    if (event.external_id == 0 || event.kind == Kind::communication) {
      edit.external_id(++reading_.last_id);
    }
    if (step_number(event)) {
      reading_.step = event;
    } else {
      edit.category(operator_category);
    }
    thread_at(event).open.push_back({event.end, event.external_id});
  }

  // A call inside another would be taken off its operator's own time twice.
  bool counts_as_runtime(const Event& call) {
    return call.start >= thread_at(call).in_call_until || launches_.find(call) != nullptr;
  }

  void adapt_call(Edit& edit, const Event& call) {
    Thread& thread = thread_at(call);
    thread.in_call_until = std::max(thread.in_call_until, call.end);
    edit.category(call_category);
    edit.external_id(operator_of(call, thread));
    if (launches_.find(call) != nullptr) {
      reading_.operator_by_launch[call.launch] = call.external_id;
    }
  }

  // The id that a call carries may be missing, or name no event; in some Kineto traces it only
  // repeats the correlation.
  [[nodiscard]] std::uint64_t operator_of(const Event& call, const Thread& thread) const {
    if (std::ranges::find(thread.open, call.external_id, &Operator::id) != thread.open.end()) {
      return call.external_id;
    }
    if (!thread.open.empty()) {
      return thread.open.back().id;
    }
    if (call.external_id != 0 && call.external_id != call.correlation) {
      return call.external_id;
    }
    return reading_.step ? reading_.step->external_id : 0;
  }

  std::unique_ptr<Timeline> ordered_;
  Launches launches_;
  std::optional<Event> only_step_;  // For a trace without steps.
  std::vector<Event> added_;
  Reading reading_;
};

}  // namespace

std::unique_ptr<timeline::Timeline> for_tensorboard(timeline::Timeline& input) {
  return std::make_unique<ForTensorBoard>(timeline::in_time_order(input));
}

}  // namespace tracebay::exporting::tools
