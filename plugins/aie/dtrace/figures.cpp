#include "dtrace/figures.hpp"

#include <algorithm>

namespace tracebay::aie {

Figures::Figures(const Counts& counts) {
  // A running port moves 64 bits a cycle.
  constexpr std::uint64_t stream_bytes = 8;
  for (const auto& [counter, count] : counts) {
    const std::string_view event =
        counter.event.starts_with(conflict_event) ? conflict_event : counter.event;
    for (std::size_t index = 0; index < figures.size(); ++index) {
      const Figure& figure = figures[index];
      if (figure.event == event && figure.direction == counter.direction &&
          figure.module == counter.module) {
        values_[index] =
            values_[index].value_or(0) + (figure.counts_bytes() ? count * stream_bytes : count);
      }
    }
  }
}

std::optional<std::uint64_t> Figures::operator[](std::string_view name) const {
  const auto* figure = std::ranges::find(figures, name, &Figure::name);
  return values_.at(static_cast<std::size_t>(figure - figures.begin()));
}

std::optional<std::uint64_t> Figures::compute_cycles() const {
  std::optional<std::uint64_t> cycles = (*this)["total_cycles"];
  for (const char* name : {"memory_stall", "stream_stall", "cascade_stall", "lock_stall"}) {
    const auto stalled = (*this)[name];
    if (!cycles || !stalled) {
      return std::nullopt;
    }
    *cycles -= std::min(*cycles, *stalled);
  }
  return cycles;
}

std::optional<double> Figures::compute_percent() const {
  const auto compute = compute_cycles();
  const std::uint64_t total = (*this)["total_cycles"].value_or(0);
  if (!compute || total == 0) {
    return std::nullopt;
  }
  return 100 * static_cast<double>(*compute) / static_cast<double>(total);
}

std::optional<std::string_view> Figures::verdict() const {
  const auto percent = compute_percent();
  if (!percent) {
    return std::nullopt;
  }
  return *percent >= 50 ? "compute-bound" : "IO-bound";
}

std::optional<double> bandwidth(std::optional<std::uint64_t> bytes, double nanoseconds) {
  return bytes && nanoseconds > 0 ? std::optional(static_cast<double>(*bytes) / nanoseconds)
                                  : std::nullopt;
}

}  // namespace tracebay::aie
