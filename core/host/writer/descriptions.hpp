// The JSON texts inside a capture. Arguments from plugins must have been checked.
#pragma once

#include <tracebay/plugin.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/format/format.hpp"

namespace tracebay::capture {

struct Source {
  std::string name;
  std::string version;
};

std::string process_description(std::span<const Source> sources);
// `before`: the records of each source in all earlier segments.
std::string segment_description(const std::string& process, std::uint32_t number,
                                std::uint64_t opened, std::span<const std::uint64_t> before);

std::string schema_description(const tracebay_schema& schema);
std::string device_description(const tracebay_device& device);
std::string track_description(const tracebay_track& track, std::uint32_t device_id);
std::string clock_description(std::string_view name, std::uint64_t ticks_per_second,
                              std::optional<std::uint32_t> bits);

std::string state_note(tracebay_status state, std::string_view reason);
std::string notice_note(std::string_view text);
std::string metadata_note(const tracebay_arg& entry);
std::string thread_note(std::uint32_t thread, std::string_view name);
std::string device_note(const tracebay_device& device);
std::string loss_note(std::string_view reason, std::uint64_t count);
std::string pause_note(std::uint64_t from, std::uint64_t to);
std::string end_note(const ClockSample& stopped, std::span<const std::uint64_t> written);

}  // namespace tracebay::capture
