// Finds the sightings that are parts of one collective. docs/multi-rank.md has the rules.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <tuple>

#include "core/trace/collectives/sightings.hpp"

namespace tracebay::collectives {

class Matcher {
public:
  // `origin` is the start of the trace.
  explicit Matcher(std::int64_t origin) : origin_(origin) {}

  void add(const Sighting& sighting);

  // Hands over each collective with its members in order of rank. One without a match comes alone.
  void finish(const std::function<void(std::span<const Sighting>)>& take);

private:
  struct Queued : Sighting {
    std::int64_t era;  // Pairing holds an era of two ranks in memory.

    [[nodiscard]] auto group() const { return std::tuple(communicator, member.device < 0, era); }
    bool operator<(const Queued& other) const {
      return std::tuple(group(), member, start, end, process) <
             std::tuple(other.group(), other.member, other.start, other.end, other.process);
    }
  };

  // Those with the same key are one collective.
  struct Keyed : Sighting {
    std::uint64_t series;
    std::uint64_t place;

    [[nodiscard]] auto key() const { return std::tuple(communicator, series, place); }
    bool operator<(const Keyed& other) const {
      return std::tuple(key(), member, start) < std::tuple(other.key(), other.member, other.start);
    }
  };

  class Keying;

  std::int64_t origin_;
  timeline::Sorter<Queued> queued_;
};

}  // namespace tracebay::collectives
