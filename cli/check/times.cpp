#include "cli/check/times.hpp"

#include <algorithm>
#include <tracebay/sdk/clock.hpp>

#include "cli/check/child.hpp"

namespace tracebay::check {
namespace {

// For work that was under way when the session began, and for coarse clocks.
constexpr double slack_seconds = 0.1;

double difference(std::uint64_t later, std::uint64_t earlier) {
  return later >= earlier ? static_cast<double>(later - earlier)
                          : -static_cast<double>(earlier - later);
}

}  // namespace

std::uint64_t raw_now() { return sdk::now_ns(CLOCK_MONOTONIC_RAW); }

void Times::open() {
  opened_ = raw_now();
  sample_posix_clocks();
}

void Times::close_and_check() {
  sample_posix_clocks();
  closed_ = raw_now();
  for (const auto& [id, clock] : clocks_) {
    if (clock.latest.ticks == 0 || !tell::require(!clock.samples.empty(), Check::times,
                                                  "records are on the clock \"" + clock.name +
                                                      "\", which was never sampled")) {
      continue;
    }
    if (id > TRACEBAY_CLOCK_MONOTONIC_RAW) {
      check_rate(clock);
    }
    check_window(clock);
  }
}

void Times::declare_clock(tracebay_id id, const std::string& name, std::uint64_t ticks_per_second,
                          std::optional<std::uint32_t> bits) {
  Clock& clock = clocks_[id] = {name, static_cast<double>(ticks_per_second)};
  if (bits) {
    clock.highest >>= 64 - *bits;
    clock.wrapping = std::make_shared<capture::WrappingClock>(ticks_per_second, *bits);
  }
}

bool Times::fits(const Clock& clock, std::uint64_t ticks, const std::string& what) {
  return tell::require(ticks <= clock.highest, Check::times,
                       what + " has more bits than the clock \"" + clock.name + "\" declares");
}

bool Times::has_clock(tracebay_id id) const { return clocks_.contains(id); }

void Times::sample(tracebay_id id, std::uint64_t ticks, std::uint64_t raw_before,
                   std::uint64_t raw_after) {
  Clock& clock = clocks_[id];
  const bool is_recent = difference(opened_, raw_before) / 1e9 < slack_seconds;
  if (tell::require(is_recent && raw_before <= raw_after && raw_after <= raw_now(), Check::times,
                    "a sample of the clock \"" + clock.name +
                        "\" is not between two readings of CLOCK_MONOTONIC_RAW") &&
      fits(clock, ticks, "a sample")) {
    ticks = clock.wrapping ? clock.wrapping->sample(ticks, raw_before) : ticks;
    clock.samples.push_back({ticks, raw_before, raw_after});
  }
}

void Times::add(tracebay_id clock, std::uint64_t start, std::optional<std::uint64_t> slice_end,
                const std::string& record) {
  Clock& used = clocks_[clock];
  std::uint64_t end = slice_end.value_or(start);
  if (!fits(used, std::max(start, end), "a time of " + record)) {
    return;
  }
  if (used.wrapping && (!slice_end || start != 0 || end != 0)) {
    end = used.wrapping->recent(end, raw_now());
    start = used.wrapping->before(end, start);
  }
  if (!tell::require(start != 0 && end != 0, Check::times, record + " has a time of 0") ||
      !tell::require(start <= end, Check::times, record + " ends before it starts")) {
    return;
  }
  if (start < used.earliest.ticks) {
    used.earliest = {start, record};
  }
  if (end > used.latest.ticks) {
    used.latest = {end, record};
  }
}

void Times::sample_posix_clocks() {
  const auto read = [&](tracebay_id id, clockid_t clock) {
    const std::uint64_t before = raw_now();
    const std::uint64_t ticks = sdk::now_ns(clock);
    clocks_[id].samples.push_back({ticks, before, raw_now()});
  };
  read(TRACEBAY_CLOCK_REALTIME, CLOCK_REALTIME);
  read(TRACEBAY_CLOCK_MONOTONIC, CLOCK_MONOTONIC);
  read(TRACEBAY_CLOCK_MONOTONIC_RAW, CLOCK_MONOTONIC_RAW);
}

void Times::check_rate(const Clock& clock) const {
  const Sample& first = clock.samples.front();
  const Sample& last = clock.samples.back();
  const double counted = difference(last.ticks, first.ticks) / clock.ticks_per_second;
  const double least = difference(last.raw_before, first.raw_after) / 1e9;
  const double most = difference(last.raw_after, first.raw_before) / 1e9;
  const double error = (0.1 * most) + 0.005 + (1 / clock.ticks_per_second);
  tell::require(least - error <= counted && counted <= most + error, Check::times,
                "the clock \"" + clock.name + "\" does not run at its declared rate");
}

void Times::check_window(const Clock& clock) const {
  const auto seconds_after = [&](std::uint64_t raw, const Extreme& time, const Sample& sample,
                                 std::uint64_t sampled_at) {
    return (difference(time.ticks, sample.ticks) / clock.ticks_per_second) +
           (difference(sampled_at, raw) / 1e9);
  };
  const Sample& first = clock.samples.front();
  const Sample& last = clock.samples.back();
  const std::string hint = " the session; is \"" + clock.name + "\" its clock?";
  tell::require(seconds_after(opened_, clock.earliest, first, first.raw_after) > -slack_seconds,
                Check::times, clock.earliest.record + " starts before" + hint);
  tell::require(seconds_after(closed_, clock.latest, last, last.raw_before) < slack_seconds,
                Check::times, clock.latest.record + " ends after" + hint);
}

}  // namespace tracebay::check
