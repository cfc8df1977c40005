// A thread's ranges, operators and operator scopes that have begun and not ended. Each is held as
// its finished entry, so that ending it is one copy.
#pragma once

#include <tracebay/plugin.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "core/support/process.hpp"

namespace tracebay::capture {

// Beside TRACEBAY_SCOPE_OPERATOR, which is only an id: an operator that is a record itself.
inline constexpr std::uint32_t operator_slice_scope = TRACEBAY_SCOPE_RANGE + 1;

class OpenSpans {
public:
  struct Span {
    std::uint64_t id;
    std::uint32_t offset;
    std::uint32_t size;
    std::uint32_t scope;       // TRACEBAY_SCOPE_*
    std::uint32_t hook_count;  // How many backends were told of it.

    [[nodiscard]] bool is_record() const { return scope != TRACEBAY_SCOPE_OPERATOR; }
  };

  // A program that never ends its ranges must not run out of memory.
  static constexpr std::size_t max_bytes = std::size_t{8} << 20U;

  // Null if there is no room. The caller fills in the entry.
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

  void remove(Span& span) {
    const std::uint32_t size = span.size;
    used_ -= size;
    if (&span != &spans_.back()) [[unlikely]] {
      std::memmove(entry(span), entry(span) + size, used_ - span.offset);
      for (Span* inner = &span; inner != &spans_.back(); ++inner) {
        *inner = inner[1];
        inner->offset -= size;
      }
    }
    spans_.pop_back();
  }

  void clear() {
    spans_.clear();
    used_ = 0;
    step = 0;
  }

  std::byte* entry(const Span& span) { return bytes_.data() + span.offset; }
  std::span<Span> all() { return spans_; }

  std::uint64_t step = 0;  // The id of the range that is the current step.

private:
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
};

}  // namespace tracebay::capture
