// What Kineto's categories mean, in their old spellings and in today's.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/trace/timeline/event.hpp"

namespace tracebay::timeline {

enum class Place : std::uint8_t { thread, device, either };

struct Category {
  std::string_view name;  // Today's spelling.
  Kind kind = Kind::other;
  Place place = Place::either;
};

// Letter case does not matter. An unknown category keeps its name.
Category category_of(std::string_view name);

// The kind that a reader of JSON gives to a category. `declared` is Info::categories.
Kind implied_kind(std::string_view category, const std::map<std::string, Kind>& declared);

}  // namespace tracebay::timeline
