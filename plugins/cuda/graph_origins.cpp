#include "graph_origins.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace tracebay::cuda {

void GraphOrigins::open(const sdk::Context& context) {
  const std::scoped_lock lock(mutex_);
  context_ = context.is_offered() ? std::optional(context) : std::nullopt;
  around_.clear();
  origins_.clear();
  destroyed_.clear();
}

std::uint64_t GraphOrigins::id_of(CUgraphNode node) const {
  std::uint64_t id = 0;
  return node != nullptr && cupti_.graph_node_id(node, &id) == CUPTI_SUCCESS ? id : 0;
}

void GraphOrigins::on_callback(CUpti_CallbackId id, const CUpti_GraphData& data) {
  std::unique_lock lock(mutex_);
  const std::optional<sdk::Context> context = context_;
  if (id == CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING) {
    around_.erase(data.graph);
  }
  lock.unlock();
  if (!context) {
    return;
  }
  if (id == CUPTI_CBID_RESOURCE_GRAPH_CREATED) {
    begin_graph(*context, data.graph);
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
    add_node(*context, data.graph, id_of(data.node));
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING) {
    retire_node(id_of(data.node));
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
    // Instantiating a graph clones its nodes, and records name the clones.
    const std::pair clone(id_of(data.node), of(id_of(data.originalNode)));
    lock.lock();
    origins_.insert_or_assign(clone.first, clone.second);
  }
}

void GraphOrigins::begin_graph(const sdk::Context& context, CUgraph graph) {
  std::vector<tracebay_span> open;
  context.visit_open(
      [&](tracebay_span span, std::uint32_t, std::string_view) { open.push_back(span); });
  const std::scoped_lock lock(mutex_);
  around_[graph] = std::move(open);
}

void GraphOrigins::add_node(const sdk::Context& context, CUgraph graph, std::uint64_t node) {
  std::unique_lock lock(mutex_);
  const auto known = around_.find(graph);
  if (known == around_.end()) {
    return;
  }
  const std::vector<tracebay_span> around = known->second;
  lock.unlock();
  std::string operators;
  std::string ranges;
  context.visit_open([&](tracebay_span span, std::uint32_t role, std::string_view name) {
    if (std::ranges::count(around, span) == 0) {
      std::string& path = role == TRACEBAY_SPAN_OPERATOR ? operators : ranges;
      path.append(path.empty() ? "" : " > ").append(name);
    }
  });
  const Origin origin{operators.empty() ? 0 : context.intern(operators),
                      ranges.empty() ? 0 : context.intern(ranges)};
  lock.lock();
  origins_.try_emplace(node, origin);
}

// The records of its last replay may still be in CUPTI's buffers.
void GraphOrigins::retire_node(std::uint64_t node) {
  constexpr std::size_t kept = 1 << 17;
  const std::scoped_lock lock(mutex_);
  destroyed_.push_back(node);
  if (destroyed_.size() > kept) {
    origins_.erase(destroyed_.front());
    destroyed_.pop_front();
  }
}

GraphOrigins::Origin GraphOrigins::of(std::uint64_t node) {
  const std::scoped_lock lock(mutex_);
  const auto found = origins_.find(node);
  return node != 0 && found != origins_.end() ? found->second : Origin{};
}

}  // namespace tracebay::cuda
