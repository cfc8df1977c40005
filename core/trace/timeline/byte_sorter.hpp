// Sorts any number of byte strings by their keys, in bounded memory. Stable.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "core/trace/timeline/sorter.hpp"

namespace tracebay::timeline {

// Push every item, finish, then rewind and read with peek and pop, as often as needed.
template <typename Key>
class ByteSorter {
public:
  // Its bytes follow it, at a multiple of 8 in memory.
  struct Item {
    Key key;
    std::size_t size;

    [[nodiscard]] std::string_view bytes() const {
      return {reinterpret_cast<const char*>(this + 1), size};
    }
    [[nodiscard]] std::size_t extent() const { return (sizeof(Item) + size + 7) & ~std::size_t{7}; }
  };

  // `write` is given room for `most` bytes, and returns the end of those that it wrote.
  template <typename Write>
  void push(const Key& key, std::size_t most, Write write) {
    if (used_ >= run_size) {
      add_run(true);
    }
    if (const std::size_t needed = used_ + sizeof(Item) + most + 8; needed > pending_.size()) {
      pending_.resize(needed + std::min(used_, run_size / 4));
    }
    char* const start = &pending_[used_ + sizeof(Item)];
    const Item item{key, static_cast<std::size_t>(write(start) - start)};
    std::memcpy(&pending_[used_], &item, sizeof item);
    used_ += item.extent();
  }

  void finish() {
    add_run(!runs_.empty());
    pending_ = std::vector<char>();
    order_ = std::vector<Position>();
  }

  void rewind() {
    heap_.clear();
    for (Run& run : runs_) {
      run.at = run.begin;
      if (fetch(run)) {
        heap_.push_back(&run);
      }
    }
    std::ranges::make_heap(heap_, later);
    take_least();
  }

  // The least item that is left, or null. It lives until pop.
  [[nodiscard]] const Item* peek() const {
    return current_ != nullptr ? &current_->head() : nullptr;
  }

  void pop() {
    current_->at += current_->head().extent();
    if (!fetch(*current_)) {
      take_least();
    } else if (!heap_.empty() && later(current_, heap_.front())) {
      heap_.push_back(current_);
      std::ranges::push_heap(heap_, later);
      take_least();
    }
  }

private:
  static constexpr std::size_t run_size = std::size_t{8} << 20;
  static constexpr std::size_t write_size = std::size_t{256} << 10;
  static constexpr std::size_t min_read_size = std::size_t{8} << 10;

  // Sorted items, in the file or wholly in the buffer, and how far they have been read.
  struct Run {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::vector<char> buffer;
    std::uint64_t buffer_offset = 0;  // In the file.
    std::uint64_t at = 0;

    [[nodiscard]] const Item& head() const {
      return *reinterpret_cast<const Item*>(buffer.data() + (at - buffer_offset));
    }
  };

  struct Position {
    const Item* item;
    bool operator<(const Position& other) const { return item->key < other.item->key; }
  };

  static bool later(const Run* a, const Run* b) {
    return b->head().key < a->head().key || (!(a->head().key < b->head().key) && a > b);
  }

  void take_least() {
    current_ = heap_.empty() ? nullptr : heap_.front();
    if (current_ != nullptr) {
      std::ranges::pop_heap(heap_, later);
      heap_.pop_back();
    }
  }

  void add_run(bool spill) {
    order_.clear();
    for (std::size_t at = 0; at < used_; at += order_.back().item->extent()) {
      order_.push_back({reinterpret_cast<const Item*>(&pending_[at])});
    }
    sort_nearly_sorted(order_);
    const std::uint64_t begin = runs_.empty() ? 0 : runs_.back().end;
    Run run{begin, begin + std::exchange(used_, 0)};
    for (const Position& position : order_) {
      const auto* bytes = reinterpret_cast<const char*>(position.item);
      run.buffer.insert(run.buffer.end(), bytes, bytes + position.item->extent());
      if (spill && (run.buffer.size() >= write_size || &position == &order_.back())) {
        file_.append(run.buffer.data(), run.buffer.size());
        run.buffer.clear();
      }
    }
    run.buffer.shrink_to_fit();
    runs_.push_back(std::move(run));
  }

  // Makes sure that the run's next item is in its buffer. False at its end.
  bool fetch(Run& run) {
    if (run.at == run.end) {
      return false;
    }
    hold(run, sizeof(Item));
    hold(run, run.head().extent());
    return true;
  }

  void hold(Run& run, std::size_t size) {
    if (run.at < run.buffer_offset || run.at + size > run.buffer_offset + run.buffer.size()) {
      const std::size_t share = std::clamp(run_size / runs_.size(), min_read_size, write_size);
      run.buffer.resize(std::min(std::max(share, size), run.end - run.at));
      run.buffer_offset = run.at;
      file_.read(run.at, run.buffer.data(), run.buffer.size());
    }
  }

  std::vector<char> pending_;
  std::size_t used_ = 0;
  std::vector<Position> order_;
  SpillFile file_;
  std::vector<Run> runs_;
  std::vector<Run*> heap_;  // Without the current one.
  Run* current_ = nullptr;
};

}  // namespace tracebay::timeline
