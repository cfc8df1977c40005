// Remembers which operators and ranges were open when each node of a graph was captured, so that
// its replays can name them.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <tracebay/sdk/context.hpp>
#include <unordered_map>
#include <vector>

#include "cupti.hpp"

namespace tracebay::cuda {

// Callbacks can come late, so it is never destroyed. Any thread may call it.
class GraphOrigins {
public:
  // Names from the outermost inwards, as one interned text each. 0 is none.
  struct Origin {
    tracebay_id operators = 0;
    tracebay_id ranges = 0;
  };

  static constexpr std::array<CUpti_CallbackId, 5> callbacks{
      CUPTI_CBID_RESOURCE_GRAPH_CREATED, CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING,
      CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
      CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING};

  explicit GraphOrigins(const Cupti& cupti) : cupti_(cupti) {}

  // Forgets what an earlier session knew.
  void open(const sdk::Context& context);

  void on_callback(CUpti_CallbackId id, const CUpti_GraphData& data);
  [[nodiscard]] Origin of(std::uint64_t node);

private:
  [[nodiscard]] std::uint64_t id_of(CUgraphNode node) const;
  void begin_graph(const sdk::Context& context, CUgraph graph);
  void add_node(const sdk::Context& context, CUgraph graph, std::uint64_t node);
  void retire_node(std::uint64_t node);

  const Cupti& cupti_;
  std::mutex mutex_;
  std::optional<sdk::Context> context_;
  // What was open before a graph began is around the capture, and no part of the graph.
  std::map<CUgraph, std::vector<tracebay_span>> around_;
  std::unordered_map<std::uint64_t, Origin> origins_;
  std::deque<std::uint64_t> destroyed_;
};

}  // namespace tracebay::cuda
