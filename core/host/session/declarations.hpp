// Checks what a source declares, and adds it to a capture. Each throws an Error that says what is
// wrong.
#pragma once

#include <tracebay/plugin.h>

#include <optional>
#include <string_view>

#include "core/host/writer/capture.hpp"

namespace tracebay::session {

struct Declarer {
  capture::Capture& capture;
  std::uint16_t source;

  // 0 if the text is too long or the table is full.
  [[nodiscard]] tracebay_id string(const char* text, std::size_t length) const;
  void device(const tracebay_device* declared) const;
  [[nodiscard]] tracebay_id track(const tracebay_track* declared) const;
  // `kinds` are those that the session records.
  [[nodiscard]] tracebay_id schema(const tracebay_schema* declared, std::uint64_t kinds,
                                   bool may_be_earlier) const;
  // If `bits` is given, the clock wraps at that width.
  [[nodiscard]] tracebay_id clock(const char* name, std::uint64_t ticks_per_second,
                                  std::optional<std::uint32_t> bits = {}) const;
  void metadata(const tracebay_arg* entry) const;
};

}  // namespace tracebay::session
