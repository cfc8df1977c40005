// Checks one session's times: each record's own, and all of them against the session's window.
#pragma once

#include <tracebay/plugin.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/host/writer/wrapping_clock.hpp"

namespace tracebay::check {

class Times {
public:
  // These two mark the start and the end of the time in which records may lie.
  void open();
  void close_and_check();

  void declare_clock(tracebay_id id, const std::string& name, std::uint64_t ticks_per_second,
                     std::optional<std::uint32_t> bits);
  [[nodiscard]] bool has_clock(tracebay_id id) const;
  void sample(tracebay_id id, std::uint64_t ticks, std::uint64_t raw_before,
              std::uint64_t raw_after);

  // `record` names it in a violation. Only a slice has an end.
  void add(tracebay_id clock, std::uint64_t start, std::optional<std::uint64_t> slice_end,
           const std::string& record);

private:
  struct Sample {
    std::uint64_t ticks;
    std::uint64_t raw_before;
    std::uint64_t raw_after;
  };

  struct Extreme {
    std::uint64_t ticks;
    std::string record;
  };

  struct Clock {
    std::string name;
    double ticks_per_second = 1e9;
    std::vector<Sample> samples;
    Extreme earliest{UINT64_MAX, ""};
    Extreme latest{0, ""};
    std::uint64_t highest = UINT64_MAX;  // That its width allows.
    std::shared_ptr<capture::WrappingClock> wrapping;
  };

  static bool fits(const Clock& clock, std::uint64_t ticks, const std::string& what);
  void sample_posix_clocks();
  void check_rate(const Clock& clock) const;
  void check_window(const Clock& clock) const;

  std::map<tracebay_id, Clock> clocks_{{TRACEBAY_CLOCK_REALTIME, {"CLOCK_REALTIME"}},
                                       {TRACEBAY_CLOCK_MONOTONIC, {"CLOCK_MONOTONIC"}},
                                       {TRACEBAY_CLOCK_MONOTONIC_RAW, {"CLOCK_MONOTONIC_RAW"}}};
  std::uint64_t opened_ = 0;
  std::uint64_t closed_ = 0;
};

// In nanoseconds.
std::uint64_t raw_now();

}  // namespace tracebay::check
