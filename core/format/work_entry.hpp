// The annotation that stands for a track's oldest unfinished work.
#pragma once

#include <tracebay/types.h>

#include <cstring>
#include <string>

#include "core/format/entries.hpp"

namespace tracebay::capture {

template <std::size_t Size>
std::string_view text_in(const std::array<char, Size>& field) {
  return {field.data(), strnlen(field.data(), Size)};
}

inline std::string work_entry(const AwaitedWork& work) {
  constexpr std::string_view key = "on";
  const std::string_view name = text_in(work.name);
  const std::string_view track = text_in(work.track);
  std::string rest;
  append_padded(rest, name);
  rest += bytes_of(AnnotationArg{track.size(), key.size(), TRACEBAY_TYPE_STRING});
  append_padded(rest, key);
  append_padded(rest, track);
  const AnnotationEntry entry{
      .header = {static_cast<std::uint32_t>(sizeof entry + rest.size()), EntryType::annotation, 0},
      .start = work.since,
      .name_length = static_cast<std::uint32_t>(name.size()),
      .arg_count = 1,
      .kind = TRACEBAY_KIND_KERNEL};
  return std::string(bytes_of(entry)) + rest;
}

}  // namespace tracebay::capture
