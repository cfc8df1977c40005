// Every host's clock against one, from matched collectives.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "core/trace/collectives/clock_fit.hpp"
#include "core/trace/collectives/sightings.hpp"

namespace tracebay::collectives {

class HostClocks {
public:
  explicit HostClocks(const Hosts& hosts) : hosts_(hosts) {}

  // Ignores a collective that does not synchronise its ranks.
  void add(std::span<const Sighting> collective);

  // By host, against the first that shares a collective with another. Nothing for a host that no
  // chain of collectives ties to that one.
  std::vector<std::optional<ClockFit>> finish();

private:
  // Of `host` against `hub`, the first host of the collective.
  struct Link {
    std::uint32_t hub;
    std::uint32_t host;
    ClockSample sample;

    bool operator<(const Link& other) const {
      return std::tie(hub, host, sample.time, sample.likely) <
             std::tie(other.hub, other.host, other.sample.time, other.sample.likely);
    }
  };

  struct Edge {
    std::uint32_t to;
    ClockFit fit;
  };

  std::vector<std::vector<Edge>> fit_links();

  const Hosts& hosts_;
  timeline::Sorter<Link> links_;
};

}  // namespace tracebay::collectives
