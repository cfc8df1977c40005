// Spreads the slices of one row over lanes. Slices must come in order of start.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

namespace tracebay::linking {

inline constexpr std::uint32_t max_lanes = 4096;

// For a device: the lowest lane whose last slice has ended.
class DisjointLanes {
public:
  // Nothing if all lanes are taken.
  std::optional<std::uint32_t> place(std::int64_t start, std::int64_t end) {
    if (first_lane_end_ <= start) {
      first_lane_end_ = end;
      return 0;
    }
    for (; !busy_.empty() && busy_.top().first <= start; busy_.pop()) {
      free_.push(busy_.top().second);
    }
    if (free_.empty()) {
      if (busy_.size() + 1 == max_lanes) {
        return std::nullopt;
      }
      free_.push(static_cast<std::uint32_t>(busy_.size()) + 1);
    }
    const std::uint32_t lane = free_.top();
    free_.pop();
    busy_.emplace(end, lane);
    return lane;
  }

private:
  template <typename Item>
  using MinHeap = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

  std::int64_t first_lane_end_ = INT64_MIN;
  MinHeap<std::pair<std::int64_t, std::uint32_t>> busy_;
  MinHeap<std::uint32_t> free_;
};

// For a thread: the lowest lane on which the slice nests. Of those that start together, the longer
// must come first.
class NestingLanes {
public:
  std::optional<std::uint32_t> place(std::int64_t start, std::int64_t end) {
    for (std::uint32_t lane = 0; lane < max_lanes; ++lane) {
      if (lane == open_.size()) {
        open_.emplace_back();
      }
      std::vector<std::int64_t>& ends = open_[lane];
      while (!ends.empty() && ends.back() <= start) {
        ends.pop_back();
      }
      if (ends.empty() || end < ends.back()) {
        ends.push_back(end);
      }
      if (end == ends.back()) {
        return lane;
      }
    }
    return std::nullopt;
  }

private:
  std::vector<std::vector<std::int64_t>> open_;  // For each lane, the ends of its open slices.
};

}  // namespace tracebay::linking
