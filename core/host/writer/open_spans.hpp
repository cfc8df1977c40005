// A thread's ranges, operators and operator scopes that have begun and not ended. Each is held as
// its finished entry, so that ending it is one copy. The outermost lie on the thread's desk, where
// they can be read from outside, and the rest on the heap.
#pragma once

#include <tracebay/plugin.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "core/format/format.hpp"
#include "core/support/process.hpp"

namespace tracebay::capture {

// Beside TRACEBAY_SCOPE_OPERATOR, which is only an id: an operator that is a record itself.
inline constexpr std::uint32_t operator_slice_scope = TRACEBAY_SCOPE_RANGE + 1;
// A vendor's call. It is only shown while it lasts, since its plugin records it.
inline constexpr std::uint32_t call_scope = operator_slice_scope + 1;

class OpenSpans {
public:
  struct Span {
    std::uint64_t id;
    std::uint32_t offset;
    std::uint32_t size;
    std::uint32_t scope;       // TRACEBAY_SCOPE_*
    std::uint32_t hook_count;  // How many backends were told of it.

    [[nodiscard]] bool is_record() const {
      return scope == TRACEBAY_SCOPE_RANGE || scope == operator_slice_scope;
    }
  };

  // A program that never ends its ranges must not run out of memory.
  static constexpr std::size_t max_bytes = std::size_t{8} << 20U;

  // Null if there is no room. The caller fills in the entry, and then calls show.
  Span* push(std::uint64_t id, std::uint32_t scope, std::size_t size) noexcept {
    if ((used_ + size > bytes_.size() || spans_.size() == spans_.capacity()) && !grow(size)) {
      return nullptr;
    }
    Span& span = spans_.emplace_back();
    span = {id, static_cast<std::uint32_t>(used_), static_cast<std::uint32_t>(size), scope, 0};
    used_ += size;
    return &span;
  }

  // The innermost span of a scope that has this id or, given 0, any id.
  Span* find(std::uint32_t scope, std::uint64_t id) {
    for (std::size_t index = spans_.size(); index-- != 0;) {
      if (Span& span = spans_[index]; span.scope == scope && (span.id == id || id == 0)) {
        return &span;
      }
    }
    return nullptr;
  }

  // Ranges and operators draw their ids from one series.
  Span* find_record(std::uint64_t id) {
    const auto found = std::find_if(spans_.rbegin(), spans_.rend(), [&](const Span& span) {
      return span.id == id && span.is_record();
    });
    return found != spans_.rend() ? &*found : nullptr;
  }

  void show() { show_up_to(used_); }
  // Hide a span before writing it to a chunk, so that a kill cannot leave it in both places.
  void hide(const Span& span) { show_up_to(span.offset); }

  // The span must have been hidden.
  void remove(Span& span) {
    used_ -= span.size;
    if (&span != &spans_.back()) [[unlikely]] {
      close_gap(span);
    }
    spans_.pop_back();
  }

  // No span may be open. The desk may be null.
  void sit_at(Desk* desk) {
    desk_ = desk;
    desk_room_ = desk != nullptr ? desk->entries.size() : 0;
    is_seated_ = true;
  }
  [[nodiscard]] bool is_seated() const { return is_seated_; }
  [[nodiscard]] Desk* desk() const { return desk_; }

  // It does not touch the desk, which may be gone.
  void clear() {
    spans_.clear();
    used_ = 0;
    step = 0;
    sit_at(nullptr);
    is_seated_ = false;
  }

  std::byte* entry(const Span& span) {
    return (span.offset + span.size <= desk_room_ ? desk_->entries.data() : bytes_.data()) +
           span.offset;
  }
  std::span<Span> all() { return spans_; }

  std::uint64_t step = 0;  // The id of the range that is the current step.

private:
  void show_up_to(std::size_t size) {
    if (size <= desk_room_ && desk_ != nullptr) {
      std::atomic_ref(desk_->size)
          .store(static_cast<std::uint32_t>(size), std::memory_order_release);
      std::atomic_signal_fence(std::memory_order_seq_cst);
    }
  }

  [[gnu::noinline]] void close_gap(Span& gap) {
    const std::uint32_t size = gap.size;
    for (Span* inner = &gap; inner != &spans_.back(); ++inner) {
      *inner = inner[1];
      inner->offset -= size;
      std::memmove(entry(*inner), entry(inner[1]), inner->size);
      show_up_to(inner->offset + inner->size);
    }
  }

  [[gnu::cold, gnu::noinline]] bool grow(std::size_t size) noexcept {
    return used_ + size <= max_bytes && guarded_call(false, [&] {
             bytes_.resize(std::max(bytes_.size(), std::min(max_bytes, 2 * (used_ + size))));
             spans_.reserve(2 * spans_.size() + 8);
             return true;
           });
  }

  std::vector<Span> spans_;
  std::vector<std::byte> bytes_;
  std::size_t used_ = 0;
  Desk* desk_ = nullptr;
  std::size_t desk_room_ = 0;
  bool is_seated_ = false;
};

}  // namespace tracebay::capture
