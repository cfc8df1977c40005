// A small, fast map from 32-bit ids, for look-ups that happen once a record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace tracebay::capture {

// Adding an id moves the values.
template <typename Value>
class IdMap {
public:
  using Item = std::pair<std::uint32_t, Value>;

  [[nodiscard]] const Value* find(std::uint32_t id) const {
    const std::uint32_t position = slots_[slot_of(id)].position;
    return position == 0 ? nullptr : &items_[position - 1].second;
  }
  Value* find(std::uint32_t id) { return const_cast<Value*>(std::as_const(*this).find(id)); }

  Value& operator[](std::uint32_t id) {
    if (Value* known = find(id)) {
      return *known;
    }
    items_.emplace_back(id, Value());
    if (items_.size() * 2 > slots_.size()) {
      slots_.assign(slots_.size() * 2, {});
      for (std::size_t index = 0; index + 1 < items_.size(); ++index) {
        place(index);
      }
    }
    place(items_.size() - 1);
    return items_.back().second;
  }

  void clear() {
    items_.clear();
    slots_.assign(initial_slots, {});
  }

  // In the order they were added.
  [[nodiscard]] auto begin() const { return items_.begin(); }
  [[nodiscard]] auto end() const { return items_.end(); }
  [[nodiscard]] std::size_t size() const { return items_.size(); }

private:
  static constexpr std::size_t initial_slots = 32;

  struct Slot {
    std::uint32_t id = 0;
    std::uint32_t position = 0;  // From 1; 0 is a free slot.
  };

  [[nodiscard]] std::size_t slot_of(std::uint32_t id) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = ((id * std::uint64_t{0x9e3779b97f4a7c15}) >> 32U) & mask;
    while (slots_[slot].position != 0 && slots_[slot].id != id) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  void place(std::size_t index) {
    const std::uint32_t id = items_[index].first;
    slots_[slot_of(id)] = {id, static_cast<std::uint32_t>(index + 1)};
  }

  std::vector<Item> items_;
  std::vector<Slot> slots_ = std::vector<Slot>(initial_slots);
};

}  // namespace tracebay::capture
