// How producers that give no categories mark their device work.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/trace/timeline/event.hpp"

namespace tracebay::import {

struct ForeignRow {
  timeline::Kind kind;  // Of its slices. Other, if they only repeat or explain the work.
  std::int64_t device_index;
};

// By the names of a row and of its group. Nothing if it is no device's.
std::optional<ForeignRow> foreign_device_row(std::string_view group, std::string_view row);

// By its name alone.
bool is_foreign_device_work(std::string_view name);

}  // namespace tracebay::import
