// What Kineto's categories mean, in their old spellings and in today's.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/trace/timeline/event.hpp"

namespace tracebay::import {

enum class Place : std::uint8_t { thread, device, either };

struct Category {
  std::string_view name;  // Today's spelling.
  timeline::Kind kind = timeline::Kind::other;
  Place place = Place::either;
};

// Letter case does not matter. An unknown category keeps its name.
Category category_of(std::string_view name);

// Kineto files collectives under "kernel", so only their names tell.
bool is_collective(std::string_view kernel_name);

}  // namespace tracebay::import
