// The part of an Info that a capture file states outright.
#pragma once

#include <optional>

#include "core/trace/input/capture/capture_file.hpp"
#include "core/trace/input/capture/captures.hpp"

namespace tracebay::timeline {

Info describe_capture(const capture::CaptureFile& file, const std::optional<SessionWindow>& window);

}  // namespace tracebay::timeline
