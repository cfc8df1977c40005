// Holistic Trace Analysis goes by CUDA's names, counts in whole microseconds, takes whatever has a
// stream for device work, and needs each correlation to join one call to one piece of work.
#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "core/trace/export/ranks/edit.hpp"
#include "core/trace/export/ranks/for_tools.hpp"
#include "core/trace/export/ranks/launches.hpp"
#include "core/trace/timeline/selection.hpp"

namespace tracebay::exporting::tools {
namespace {

using timeline::Batch;
using timeline::Event;
using timeline::Kind;

constexpr std::int64_t microsecond = 1000;
constexpr std::int64_t max_stream = (std::int64_t{1} << 31) - 1;

// To the nearest, which keeps slices nested and sums unbiased. HTA would round both ends inwards.
std::int64_t rounded(std::int64_t time) {
  const std::int64_t shifted = time + microsecond / 2;
  return shifted - (shifted % microsecond + microsecond) % microsecond;
}

// The critical path follows these from a device back to the host.
bool is_known_sync(const Event& event) { return event.category == "cuda_sync"; }

bool is_device_activity(const Event& event) { return event.is_work() || is_known_sync(event); }

std::string_view launch_name(Kind work) {
  switch (work) {
    case Kind::copy:
      return "cudaMemcpyAsync";
    case Kind::fill:
      return "cudaMemsetAsync";
    default:
      return "cudaLaunchKernel";
  }
}

void name_work(Edit& edit, const Event& event) {
  const auto starts = [&](std::string_view text) { return event.name.text().starts_with(text); };
  const auto prefix = [&](const char* text) { edit.name(text + std::string(event.name.text())); };
  const bool collective = starts("nccl") && event.name.text().find("Kernel") != std::string::npos;
  if (event.kind == Kind::copy && !starts("Memcpy")) {
    prefix("Memcpy ");
  } else if (event.kind == Kind::fill && !starts("Memset")) {
    prefix("Memset ");
  } else if (event.kind == Kind::communication && !collective) {
    prefix("ncclKernel ");
  } else if (event.kind == Kind::kernel && !collective) {
    edit.lower_words({"Memcpy", "Sync"});
    if (starts("Memset") || starts("dma")) {
      prefix("kernel ");
    }
  }
}

class ForHta final : public timeline::Stage {
public:
  explicit ForHta(Timeline& input) : Stage(input), launches_(input, is_device_activity) {
    std::uint64_t position = 0;
    for_each_event(input, [&](const Event& event) {
      ++position;
      if (step_number(event)) {
        steps_.emplace(event.start, Step{position, ++info_.max_correlation});
      } else if (event.is_work()) {
        streams_[{event.device, event.stream}] = 0;
      }
      if (launches_.find(event) != nullptr) {
        holders_.emplace(event.correlation, event.launch);
      }
    });
    number_streams();
  }

  void rewind() override {
    Stage::rewind();
    position_ = 0;
  }

  bool next(Batch& batch) override {
    const bool more = input_.next(batch);
    for (Event& event : batch.events) {
      ++position_;
      if (event.shape == timeline::Shape::slice) {
        adapt(batch, event);
      } else {
        event.flow = timeline::Flow::none;
      }
    }
    return more;
  }

private:
  struct Step {
    std::uint64_t position;
    std::uint64_t correlation;
  };

  // HTA tells streams apart by number alone, from 1. Those that can keep theirs do.
  void number_streams() {
    std::set<std::int64_t> taken;
    for (auto& [key, number] : streams_) {
      if (key.second > 0 && key.second <= max_stream && taken.insert(key.second).second) {
        number = key.second;
      }
    }
    std::int64_t candidate = 0;
    for (auto& [key, number] : streams_) {
      while (number == 0) {
        number = taken.contains(++candidate) ? 0 : candidate;
      }
    }
  }

  [[nodiscard]] std::int64_t stream_number(std::int64_t device, std::int64_t stream) const {
    const auto found = streams_.find({device, stream});
    return found == streams_.end() ? stream : found->second;
  }

  // HTA drops work that shares its correlation with no host event, so a step stands in for the
  // launch that such work lacks.
  [[nodiscard]] std::uint64_t step_correlation(const Event& event) const {
    if (steps_.empty()) {
      return 0;
    }
    auto step =
        steps_.upper_bound(event.launched == timeline::no_time ? event.start : event.launched);
    return (step == steps_.begin() ? step : --step)->second.correlation;
  }

  void adapt(Batch& batch, Event& event) const {
    Edit edit(batch, event);
    const Launch* launch = launches_.find(event);
    const bool paired = launch != nullptr && (!event.on_device() || launch->position == position_);
    const auto holder = holders_.find(event.correlation);
    if (paired && holder->second != event.launch) {
      edit.correlation(info_.max_correlation + event.launch);
    }
    const auto step = steps_.find(event.start);
    if (step != steps_.end() && step->second.position == position_) {
      edit.correlation(step->second.correlation);
    } else if (is_device_activity(event)) {
      adapt_activity(batch, event, paired);
    } else {
      if (is_call(event)) {
        name_call(edit, event, paired ? launch : nullptr);
      }
      if (!paired && (holder != holders_.end() || event.on_device())) {
        edit.correlation(0);
      }
      edit.stream(-1);
      edit.device(-1);
      edit.set_aside("stream");
    }
    if (!paired) {
      event.flow = timeline::Flow::none;
    }
    event.arrow = 0;
    hide_false_step(batch, event);
    hide_missing_bandwidth(batch, event);
    // The critical path skips a launch of no length, and its work with it.
    const std::int64_t least = paired && is_call(event) ? microsecond : 0;
    edit.times(rounded(event.start), std::max(rounded(event.end), rounded(event.start) + least));
  }

  void adapt_activity(Batch& batch, Event& event, bool paired) const {
    Edit edit(batch, event);
    if (event.is_work()) {
      edit.category(work_category(event.kind));
      name_work(edit, event);
      if (!paired) {
        edit.correlation(step_correlation(event));
      }
    } else if (const timeline::Arg* waited = event.find("wait_on_stream")) {
      timeline::Arg& arg = event.args[static_cast<std::size_t>(waited - event.args.data())];
      if (arg.type == timeline::Type::integer || arg.type == timeline::Type::unsigned_integer) {
        arg.value.i = stream_number(event.device, arg.value.i);
      }
    }
    edit.stream(stream_number(event.device, event.stream));
  }

  static void name_call(Edit& edit, const Event& call, const Launch* launch) {
    edit.category(call.kind == Kind::driver ? "cuda_driver" : "cuda_runtime");
    if (launch != nullptr && launch->kind != Kind::sync) {
      edit.name(launch_name(launch->kind));
    } else if (call.kind == Kind::sync && !call.name.text().starts_with("cuda")) {
      edit.name("cudaDeviceSynchronize");
    }
  }

  Launches launches_;
  std::unordered_map<std::uint64_t, std::uint64_t>
      holders_;                         // The one launch that keeps each correlation.
  std::map<std::int64_t, Step> steps_;  // By start.
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> streams_;  // By device and stream.
  std::uint64_t position_ = 0;
};

}  // namespace

std::unique_ptr<timeline::Timeline> for_hta(timeline::Timeline& input) {
  return std::make_unique<ForHta>(input);
}

}  // namespace tracebay::exporting::tools
