// The first walk over a capture file, which completes its Info, its Layout and its Plan.
#pragma once

#include <optional>

#include "core/trace/input/capture/capture_file.hpp"
#include "core/trace/input/capture/captures.hpp"
#include "core/trace/input/capture/layout.hpp"
#include "core/trace/input/capture/plan.hpp"

namespace tracebay::timeline {

struct PlanOptions {
  std::optional<SessionWindow> window;
  bool will_be_merged = false;
  Progress progress;
};

// `info` comes from describe_capture.
void plan_capture(const capture::CaptureFile& file, const PlanOptions& options, Info& info,
                  Layout& layout, Plan& plan);

}  // namespace tracebay::timeline
