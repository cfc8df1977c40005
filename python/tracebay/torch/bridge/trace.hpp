// Turns the activities of a Tracebay session into Kineto's.
#pragma once

#include <libkineto.h>
#include <output_base.h>
#include <unistd.h>

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "operators.hpp"
#include "text.hpp"
#include "tracebay/tracebay.h"

namespace tracebay::bridge {

using libkineto::ActivityType;
using libkineto::GenericTraceActivity;

// Kineto has 32-bit ids that every profiler shares, and PyTorch takes an unlinked call for the
// operator of the same id. Operators and CUPTI count from 1, so ours take the upper half.
inline std::int32_t fresh_id() {
  constexpr std::uint32_t first = 1U << 30;
  static std::atomic<std::uint32_t> count{0};
  return static_cast<std::int32_t>(first + count++ % first);
}

// Nothing, for what Kineto cannot draw.
inline std::optional<ActivityType> kineto_type(const tracebay_activity& activity) {
  const bool timed =
      activity.shape == TRACEBAY_SHAPE_SLICE || activity.shape == TRACEBAY_SHAPE_INSTANT;
  // PyTorch would make one thread's range the parent of another thread's operators.
  if (!timed || activity.kind == TRACEBAY_KIND_RANGE) {
    return std::nullopt;
  }
  // PyTorch has its own of these.
  if (const std::string_view category = activity.category;
      category == "cpu_op" || category == "python_gc") {
    return std::nullopt;
  }
  if (activity.device < 0) {
    return activity.kind == TRACEBAY_KIND_DRIVER ? ActivityType::PRIVATEUSE1_DRIVER
                                                 : ActivityType::PRIVATEUSE1_RUNTIME;
  }
  switch (activity.kind) {
    case TRACEBAY_KIND_KERNEL:
    case TRACEBAY_KIND_COMMUNICATION:
      return ActivityType::CONCURRENT_KERNEL;
    case TRACEBAY_KIND_COPY:
      return ActivityType::GPU_MEMCPY;
    case TRACEBAY_KIND_FILL:
      return ActivityType::GPU_MEMSET;
    // Waits and allocations are shown, but are not an operator's device time.
    default:
      return ActivityType::GPU_USER_ANNOTATION;
  }
}

inline libkineto::DeviceInfo device_info(std::int64_t device, const std::string& name) {
  return {device, libkineto::kExceedMaxPid + device, name, name};
}

// It had a constructor that took the device first, and became an aggregate with the device third.
template <typename Info = libkineto::ResourceInfo>
Info resource_info(std::int64_t device, std::int64_t track, const std::string& name) {
  if constexpr (std::is_aggregate_v<Info>) {
    return Info{.id = track, .sortIndex = track, .deviceId = device, .name = name};
  } else {
    return Info(device, track, track, name);
  }
}

class Trace {
public:
  Trace(std::set<ActivityType> wanted, std::int32_t first_device)
      : wanted_(std::move(wanted)), process_(getpid()), first_device_(first_device) {
    // Processes and devices share the `pid` of a trace, and a container's pids are small.
    constexpr std::int32_t most_devices = 64;
    if (first_device_ > 0 && process_ >= first_device_ && process_ < first_device_ + most_devices) {
      first_device_ = process_ + 1;
    }
    buffer_->gpuOpCount = 0;
    buffer_->span = {0, 0, "Tracebay", ""};
  }

  // False if Kineto has no form for it.
  bool add(const tracebay_activity& activity) {
    const auto type = kineto_type(activity);
    if (!type) {
      return false;
    }
    if (wanted_.count(*type) == 0) {
      return true;
    }

    buffer_->emplace_activity(buffer_->span, *type, safe_text(activity.name));
    GenericTraceActivity& event = *buffer_->activities.back();
    event.startTime = activity.start_ns;
    event.endTime = activity.end_ns;
    Launch* launch = activity.correlation == 0 ? nullptr : &launches_[activity.correlation];
    event.id = launch ? launch->id : fresh_id();
    if (launch) {
      join(*launch, activity.flow, event);
    }
    operator_ids_.push_back(activity.operator_id);

    // The first value of a key holds, so these displace those of Tracebay's own export.
    event.addMetadata("correlation", event.id);
    event.addMetadata("backend", safe_string(activity.backend));
    place(activity, event);
    for (std::size_t index = 0; index < activity.arg_count; ++index) {
      const tracebay_arg& arg = activity.args[index];
      if (std::string_view(arg.key) == "External id") {
        continue;  // Kineto writes its own.
      }
      event.addMetadata(safe_text(arg.key), safe_value(arg));
    }
    return true;
  }

  // The objects of the trace's deviceProperties, without the brackets.
  std::string device_properties() const {
    std::string list;
    for (const auto& [device, name] : devices_) {
      list +=
          fmt::format(R"({}{{"id": {}, "name": "{}"}})", list.empty() ? "" : ", ", device, name);
    }
    return list;
  }

  void log(libkineto::ActivityLogger& logger, const libkineto::getLinkedActivityCallback& find,
           const Nesting& nesting, std::int64_t start, std::int64_t end) {
    buffer_->span.startTime = start;
    buffer_->span.endTime = end;
    draw_arrows();
    for (std::size_t index = 0; index < operator_ids_.size(); ++index) {
      // The program may have pushed ids of its own.
      const std::uint64_t id = operator_ids_[index];
      if (nesting.count(id) == 0) {
        continue;
      }
      GenericTraceActivity& event = *buffer_->activities[index];
      event.linked = find(static_cast<std::int32_t>(id));
      if (is_device_work(event)) {
        mirror_annotations(event, id, find, nesting);
      }
    }
    // The logger keeps pointers, which take_buffer keeps alive.
    for (const auto& event : buffer_->activities) {
      logger.handleActivity(*event);
    }
    for (const auto& [device, name] : devices_) {
      logger.handleDeviceInfo(device_info(device, name), start);
    }
    for (const auto& [track, name] : tracks_) {
      logger.handleResourceInfo(resource_info(track.first, track.second, name), start);
    }
  }

  // Unless a profiler names one device this way, Kineto may go on to call the first sixteen
  // "GPU <n>". That is right only where they are PyTorch's own.
  std::unique_ptr<libkineto::DeviceInfo> first_device_info() const {
    if (first_device_ > 0 || devices_.empty()) {
      return nullptr;
    }
    const auto& [device, name] = *devices_.begin();
    return std::make_unique<libkineto::DeviceInfo>(device_info(device, name));
  }

  std::unique_ptr<libkineto::CpuTraceBuffer> take_buffer() { return std::move(buffer_); }

private:
  struct Launch {
    std::int32_t id = fresh_id();
    GenericTraceActivity* call = nullptr;
    std::vector<GenericTraceActivity*> work;
  };

  static bool is_device_work(const GenericTraceActivity& event) {
    return event.type() == ActivityType::CONCURRENT_KERNEL ||
           event.type() == ActivityType::GPU_MEMCPY || event.type() == ActivityType::GPU_MEMSET;
  }

  // A second start with the same id fails an assertion in PyTorch.
  static void join(Launch& launch, std::uint32_t flow, GenericTraceActivity& event) {
    if (flow == TRACEBAY_FLOW_START && !launch.call) {
      launch.call = &event;
    }
    if (flow == TRACEBAY_FLOW_END) {
      launch.work.push_back(&event);
    }
  }

  void place(const tracebay_activity& activity, GenericTraceActivity& event) {
    if (activity.device < 0) {
      event.device = process_;
      event.resource = event.threadId = static_cast<std::int32_t>(activity.thread);
      return;
    }
    event.device = first_device_ + static_cast<std::int32_t>(activity.device);
    event.resource = static_cast<std::int32_t>(activity.track);
    event.addMetadata("device", event.device);
    event.addMetadata("stream", activity.stream);
    if (tracks_.count({event.device, event.resource}) == 0) {
      tracks_[{event.device, event.resource}] = safe_text(activity.track_name);
      devices_[event.device] = safe_text(activity.device_name);
    }
  }

  void draw_arrows() {
    const auto set_flow = [](GenericTraceActivity& event, bool start) {
      event.flow.id = static_cast<std::uint32_t>(event.id);
      event.flow.type = libkineto::kLinkAsyncCpuGpu;
      event.flow.start = start;
    };
    for (const auto& [correlation, launch] : launches_) {
      if (!launch.call || launch.work.empty()) {
        continue;
      }
      set_flow(*launch.call, true);
      for (GenericTraceActivity* work : launch.work) {
        set_flow(*work, false);
      }
    }
  }

  // Stretches the device's copy of each annotation around `id` over this work.
  void mirror_annotations(const GenericTraceActivity& work, std::uint64_t id,
                          const libkineto::getLinkedActivityCallback& find,
                          const Nesting& nesting) {
    if (wanted_.count(ActivityType::GPU_USER_ANNOTATION) == 0) {
      return;
    }
    for (auto level = nesting.find(id); level != nesting.end();
         level = nesting.find(level->second)) {
      const libkineto::ITraceActivity* annotation = find(static_cast<std::int32_t>(level->first));
      if (!annotation || annotation->type() != ActivityType::USER_ANNOTATION) {
        continue;
      }
      GenericTraceActivity*& span = mirrors_[{level->first, work.device, work.resource}];
      if (!span) {
        buffer_->emplace_activity(buffer_->span, ActivityType::GPU_USER_ANNOTATION,
                                  annotation->name());
        span = buffer_->activities.back().get();
        span->id = static_cast<std::int32_t>(level->first);
        span->device = work.device;
        span->resource = work.resource;
        span->startTime = work.startTime;
      }
      span->startTime = std::min(span->startTime, work.startTime);
      span->endTime = std::max(span->endTime, work.endTime);
    }
  }

  std::set<ActivityType> wanted_;
  std::int32_t process_;
  std::int32_t first_device_;
  std::unique_ptr<libkineto::CpuTraceBuffer> buffer_ =
      std::make_unique<libkineto::CpuTraceBuffer>();
  std::vector<std::uint64_t> operator_ids_;  // Of the buffer's activities, in order.
  std::unordered_map<std::uint64_t, Launch> launches_;
  std::map<std::int32_t, std::string> devices_;
  std::map<std::pair<std::int32_t, std::int64_t>, std::string> tracks_;
  std::map<std::tuple<std::uint64_t, std::int32_t, std::int64_t>, GenericTraceActivity*> mirrors_;
};

}  // namespace tracebay::bridge
