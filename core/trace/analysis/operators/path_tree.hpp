// Numbers the paths from ranges through operators to device work, within a memory budget.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "core/trace/analysis/summary.hpp"

namespace tracebay::analysis {

class PathTree {
public:
  static constexpr std::uint32_t root = 0;

  // In the list of nodes, each comes after its parent.
  struct Node {
    std::uint32_t parent;
    std::uint32_t name;
    FrameKind kind;
    std::uint8_t depth;
  };

  // The parent itself if it has that name already, or if there is no room.
  std::uint32_t child(std::uint32_t parent, FrameKind kind, std::uint32_t name) {
    const Node above = nodes_[parent];
    if (parent != root && above.kind == kind && above.name == name) {
      return parent;
    }
    const std::uint64_t key =
        (std::uint64_t{parent} << 34U) | (static_cast<std::uint64_t>(kind) << 32U) | name;
    if (const auto known = children_.find(key); known != children_.end()) {
      return known->second;
    }
    if (nodes_.size() == max_nodes || (above.depth >= max_depth && kind != FrameKind::work)) {
      overflowed_ = true;
      return parent;
    }
    nodes_.push_back({parent, name, kind, static_cast<std::uint8_t>(above.depth + 1)});
    return children_[key] = static_cast<std::uint32_t>(nodes_.size() - 1);
  }

  // Appends one path to another.
  std::uint32_t joined(std::uint32_t first, std::uint32_t second) {
    if (first == root || second == root) {
      return first + second;
    }
    const Node last = nodes_[second];
    return child(joined(first, last.parent), last.kind, last.name);
  }

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] bool overflowed() const { return overflowed_; }

private:
  static constexpr std::size_t max_nodes = 200'000;
  static constexpr int max_depth = 64;

  std::vector<Node> nodes_{Node{}};
  std::unordered_map<std::uint64_t, std::uint32_t> children_;
  bool overflowed_ = false;
};

}  // namespace tracebay::analysis
