// Sorts any number of small items in bounded memory. Input that is nearly in order, as records
// mostly are, costs little more than copying it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/trace/timeline/file_io.hpp"

namespace tracebay::timeline {

// Merges neighbouring ascending stretches until one is left. Stable.
template <typename Item>
void sort_nearly_sorted(std::vector<Item>& items) {
  std::vector<std::size_t> ends;
  for (auto from = items.begin(); from != items.end();) {
    auto to = std::is_sorted_until(from, items.end());
    if (to == from + 1) {
      to = std::is_sorted_until(from, items.end(), [](auto& a, auto& b) { return !(b < a); });
      std::reverse(from, to);
    }
    ends.push_back(static_cast<std::size_t>(to - items.begin()));
    from = to;
  }
  std::vector<Item> overlap;
  while (ends.size() > 1) {
    std::size_t kept = 0;
    for (std::size_t pair = 0; pair < ends.size(); pair += 2) {
      Item* first = items.data() + (kept == 0 ? 0 : ends[kept - 1]);
      Item* right = items.data() + ends[pair];
      ends[kept++] = ends[std::min(pair + 1, ends.size() - 1)];
      Item* last = items.data() + ends[kept - 1];
      if (right == last) {
        continue;
      }
      Item* out = std::upper_bound(first, right, *right);
      overlap.assign(out, right);
      for (auto left = overlap.begin(); left != overlap.end();) {
        *out++ = right != last && *right < *left ? *right++ : *left++;
      }
    }
    ends.resize(kept);
  }
}

// Push every item, then rewind and read with peek and pop, as often as needed. Items have a `<`.
template <typename Item>
class Sorter {
  static_assert(std::is_trivially_copyable_v<Item>);

public:
  static constexpr std::size_t default_memory = std::size_t{2} << 20;

  explicit Sorter(std::shared_ptr<SpillFile> file = std::make_shared<SpillFile>(),
                  std::size_t memory = default_memory)
      : file_(std::move(file)), capacity_(std::max<std::size_t>(memory / sizeof(Item), 2)) {}

  void push(const Item& item) {
    if (pending_.size() == capacity_) {
      spill(capacity_ / 8);
    }
    pending_.push_back(item);
  }

  [[nodiscard]] bool empty() const { return pending_.empty() && runs_.empty(); }

  [[nodiscard]] Sorter empty_copy() const { return Sorter(file_, capacity_ * sizeof(Item)); }

  // Gives back all but a little memory, for a sorter that waits among many. Rewind to read.
  void shrink() {
    if (pending_.size() * sizeof(Item) > min_read_size) {
      spill(0);
    }
    pending_.shrink_to_fit();
    for (Run& run : runs_) {
      run.buffer = std::vector<Item>();
    }
    heap_.clear();
    head_ = limit_ = nullptr;
  }

  void rewind() {
    if (runs_.empty()) {
      sort_nearly_sorted(pending_);
      head_ = pending_.empty() ? nullptr : pending_.data();
      limit_ = head_ + pending_.size();
      return;
    }
    spill(0);
    pending_.shrink_to_fit();
    heap_.clear();
    for (Run& run : runs_) {
      run.extent = run.taken = 0;
      refill(run);
      heap_.push_back(&run);
    }
    std::ranges::make_heap(heap_, later);
    take_stretch();
  }

  // The least item that is left, or null. It lives until pop.
  [[nodiscard]] const Item* peek() const { return head_; }

  void pop() {
    if (++head_ == limit_) {
      next_stretch();
    }
  }

private:
  static constexpr std::size_t min_read_size = std::size_t{8} << 10;
  static constexpr std::size_t max_read_size = std::size_t{128} << 10;

  struct Extent {
    std::uint64_t offset;
    std::size_t count;
  };

  // Items in order in the file, and how far they have been read.
  struct Run {
    std::vector<Extent> extents;
    std::size_t extent = 0;
    std::size_t taken = 0;
    std::vector<Item> buffer;
    const Item* head = nullptr;
  };

  static bool later(const Run* a, const Run* b) { return *b->head < *a->head; }

  // Holding the greatest items back lets slightly late ones still extend the same run.
  void spill(std::size_t held_back) {
    if (pending_.empty()) {
      return;
    }
    sort_nearly_sorted(pending_);
    if (runs_.empty() || pending_.front() < last_spilled_) {
      runs_.emplace_back();
    }
    const std::size_t count = pending_.size() - held_back;
    runs_.back().extents.push_back({file_->append(pending_.data(), count * sizeof(Item)), count});
    last_spilled_ = pending_[count - 1];
    pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(count));
  }

  bool refill(Run& run) {
    if (run.extent == run.extents.size()) {
      return false;
    }
    const std::size_t share = capacity_ * sizeof(Item) / runs_.size();
    const std::size_t most = std::clamp(share, min_read_size, max_read_size) / sizeof(Item) + 1;
    const Extent& extent = run.extents[run.extent];
    run.buffer.resize(std::min(most, extent.count - run.taken));
    file_->read(extent.offset + run.taken * sizeof(Item), run.buffer.data(),
                run.buffer.size() * sizeof(Item));
    run.head = run.buffer.data();
    run.taken += run.buffer.size();
    if (run.taken == extent.count) {
      ++run.extent;
      run.taken = 0;
    }
    return true;
  }

  // Hands out as many items of the leading run as precede every other run's.
  void take_stretch() {
    std::ranges::pop_heap(heap_, later);
    const Run& run = *heap_.back();
    head_ = run.head;
    limit_ = run.buffer.data() + run.buffer.size();
    if (heap_.size() > 1) {
      const Item& rival = *heap_.front()->head;
      limit_ = std::find_if(head_ + 1, limit_, [&](const Item& item) { return rival < item; });
    }
  }

  void next_stretch() {
    if (!heap_.empty()) {
      Run& run = *heap_.back();
      run.head = head_;
      if (run.head != run.buffer.data() + run.buffer.size() || refill(run)) {
        std::ranges::push_heap(heap_, later);
      } else {
        heap_.pop_back();
      }
    }
    if (heap_.empty()) {
      head_ = limit_ = nullptr;
    } else {
      take_stretch();
    }
  }

  std::shared_ptr<SpillFile> file_;
  std::size_t capacity_;
  std::vector<Item> pending_;
  Item last_spilled_{};
  std::vector<Run> runs_;
  std::vector<Run*> heap_;
  const Item* head_ = nullptr;
  const Item* limit_ = nullptr;
};

// For items in order of `ordinal`: skips those of earlier ordinals, and pops the next one if it has
// this. The copy outlives the sorter's buffer.
template <typename Item>
bool take(Sorter<Item>& sorter, std::uint64_t ordinal, Item& item) {
  for (; sorter.peek() != nullptr && sorter.peek()->ordinal <= ordinal; sorter.pop()) {
    if (sorter.peek()->ordinal == ordinal) {
      item = *sorter.peek();
      sorter.pop();
      return true;
    }
  }
  return false;
}

}  // namespace tracebay::timeline
