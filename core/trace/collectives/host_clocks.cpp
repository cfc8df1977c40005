#include "core/trace/collectives/host_clocks.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

namespace tracebay::collectives {
namespace {

// If there are more samples, an evenly spread share of them is kept.
constexpr std::size_t max_clock_samples = 65'536;
// Clocks that seem further apart than a day are rather those of two jobs.
constexpr std::int64_t max_offset = 86'400'000'000'000;

void halve(std::vector<ClockSample>& samples) {
  for (std::size_t index = 0; 2 * index < samples.size(); ++index) {
    samples[index] = samples[2 * index];
  }
  samples.resize(samples.size() / 2);
}

}  // namespace

// No rank ends before all have started, so each host's last start precedes the other's first end.
void HostClocks::add(std::span<const Sighting> collective) {
  struct Extent {
    std::int64_t last_start = INT64_MIN;
    std::int64_t first_end = INT64_MAX;
  };
  std::map<std::uint32_t, Extent> extents;
  for (const Sighting& part : collective) {
    Extent& extent = extents[part.member.host];
    extent = {std::max(extent.last_start, part.start), std::min(extent.first_end, part.end)};
  }
  const auto [hub, theirs] = *extents.begin();
  for (const auto& [host, own] : extents) {
    const ClockSample sample{own.first_end, own.last_start - theirs.first_end,
                             own.first_end - theirs.last_start, own.first_end - theirs.first_end};
    if (host != hub && std::max(std::abs(sample.low), std::abs(sample.high)) <= max_offset) {
      links_.push({hub, host, sample});
    }
  }
}

std::vector<std::vector<HostClocks::Edge>> HostClocks::fit_links() {
  std::vector<std::vector<Edge>> edges(hosts_.count());
  for (links_.rewind(); links_.peek() != nullptr;) {
    const Link first = *links_.peek();
    std::vector<ClockSample> samples;
    std::size_t stride = 1;
    for (std::size_t seen = 0; links_.peek() != nullptr && links_.peek()->hub == first.hub &&
                               links_.peek()->host == first.host;
         links_.pop()) {
      if (seen++ % stride == 0) {
        samples.push_back(links_.peek()->sample);
      }
      if (samples.size() == max_clock_samples) {
        halve(samples);
        stride *= 2;
      }
    }
    ClockFit fit = fit_clock(std::move(samples),
                             hosts_.name(first.hub).empty() || hosts_.name(first.host).empty());
    edges[first.hub].push_back({first.host, fit});
    fit.curve = fit.curve.reversed();
    edges[first.host].push_back({first.hub, std::move(fit)});
  }
  return edges;
}

// Errors add up along a chain of hosts, so each is reached by the chain with the least.
std::vector<std::optional<ClockFit>> HostClocks::finish() {
  const std::vector<std::vector<Edge>> edges = fit_links();
  std::vector<std::optional<ClockFit>> clocks(hosts_.count());
  std::multimap<std::int64_t, std::pair<const ClockFit*, const Edge*>> offers;
  const auto settle = [&](std::size_t host, ClockFit fit) {
    const ClockFit& settled = clocks[host].emplace(std::move(fit));
    for (const Edge& edge : edges[host]) {
      if (!clocks[edge.to]) {
        offers.emplace(settled.error + edge.fit.error, std::pair(&settled, &edge));
      }
    }
  };
  const auto first = std::ranges::find_if(edges, [](const auto& own) { return !own.empty(); });
  if (first != edges.end()) {
    settle(static_cast<std::size_t>(first - edges.begin()), {.follows_drift = true});
  }
  while (!offers.empty()) {
    const auto [error, offer] = *offers.begin();
    offers.erase(offers.begin());
    if (const auto [from, edge] = offer; !clocks[edge->to]) {
      settle(edge->to, {edge->fit.curve.followed_by(from->curve), error,
                        edge->fit.follows_drift && from->follows_drift,
                        edge->fit.is_contradicted || from->is_contradicted});
    }
  }
  return clocks;
}

}  // namespace tracebay::collectives
