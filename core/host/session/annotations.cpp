#include "core/host/session/annotations.hpp"

#include "core/host/session/described.hpp"
#include "core/host/session/detached_ranges.hpp"
#include "core/host/session/steps.hpp"
#include "core/host/session/thread_spans.hpp"

namespace tracebay::session::annotations {
namespace {

using capture::WriteTurn;

Fault invalid(const char* text) { return {TRACEBAY_INVALID_ARGUMENT, text}; }

Fault unless_kept(bool kept, const char* reason = spans::too_many) {
  return kept ? Fault{} : Fault{TRACEBAY_FAILED, reason};
}

Fault not_open(std::uint64_t id, const char* text) {
  return id < spans::first_current_id ? Fault{} : Fault{TRACEBAY_WRONG_STATE, text};
}

Fault write_point(std::uint8_t kind, std::uint8_t shape, const char* name, const tracebay_arg* args,
                  std::size_t arg_count) {
  const Described point(kind, shape, name, args, arg_count);
  if (point.fault != nullptr) {
    return invalid(point.fault);
  }
  if (const WriteTurn turn; turn && !turn.capture().is_paused()) {
    const std::uint64_t now = capture::ticks();
    spans::write_whole(turn, point.annotation, point.size, 0, now, now);
  }
  return {};
}

// Counted with or without a capture, since a push and its pop can straddle the start of one.
constinit thread_local std::uint64_t operator_depth = 0;

}  // namespace

[[gnu::flatten]] Fault begin_range(const char* name, const tracebay_arg* args,
                                   std::size_t arg_count, std::uint64_t& id) noexcept {
  id = 0;
  const Described range(TRACEBAY_KIND_RANGE, TRACEBAY_SHAPE_SLICE, name, args, arg_count);
  if (range.fault != nullptr) [[unlikely]] {
    return invalid(range.fault);
  }
  const WriteTurn turn;
  if (!turn || turn.capture().is_paused()) {
    return {};
  }
  id = spans::open_record(turn, range.annotation, range.size);
  return unless_kept(id != 0);
}

[[gnu::flatten]] Fault end_range(std::uint64_t id) noexcept {
  const std::uint64_t end = capture::ticks();
  const WriteTurn turn;
  if (!turn || id == 0) {
    return {};
  }
  if (spans::Span* span = turn.producer().spans.find(TRACEBAY_SCOPE_RANGE, id)) [[likely]] {
    spans::close(turn, *span, end);
    return {};
  }
  return not_open(id, "the range is not open on this thread");
}

Fault start_range(const char* name, const tracebay_arg* args, std::size_t arg_count,
                  std::uint64_t& id) noexcept {
  id = 0;
  const Described range(TRACEBAY_KIND_RANGE, TRACEBAY_SHAPE_SLICE, name, args, arg_count);
  if (range.fault != nullptr) {
    return invalid(range.fault);
  }
  const WriteTurn turn;
  if (!turn || turn.capture().is_paused()) {
    return {};
  }
  id = detached::start(turn, range);
  return unless_kept(id != 0, detached::too_many);
}

Fault finish_range(std::uint64_t id) noexcept {
  const WriteTurn turn;
  const Described no_more(TRACEBAY_KIND_RANGE, TRACEBAY_SHAPE_SLICE, "", nullptr, 0);
  return !turn || id == 0 || detached::finish(turn, id, no_more)
             ? Fault{}
             : not_open(id, "the range was not started, or has finished");
}

Fault begin_step(std::uint64_t number) noexcept {
  const WriteTurn turn;
  return unless_kept(!turn || steps::begin(turn, number));
}

void end_step() noexcept {
  if (const WriteTurn turn; turn) {
    steps::end(turn);
  }
}

Fault instant(const char* name, const tracebay_arg* args, std::size_t arg_count) noexcept {
  return write_point(TRACEBAY_KIND_RANGE, TRACEBAY_SHAPE_INSTANT, name, args, arg_count);
}

Fault counter(const char* name, double value) noexcept {
  const tracebay_arg series{"value", TRACEBAY_TYPE_DOUBLE, 0, {.d = value}};
  return write_point(TRACEBAY_KIND_COUNTER, TRACEBAY_SHAPE_COUNTER, name, &series, 1);
}

Fault push_operator(std::uint64_t id) noexcept {
  if (id == 0) {
    return invalid("0 is no operator id");
  }
  if (const WriteTurn turn; turn) {
    const capture::ScopeEntry scope{
        {sizeof scope, capture::EntryType::scope, capture::host_source}, 0, 0, id};
    if (!spans::open(turn, TRACEBAY_SCOPE_OPERATOR, id, sizeof scope,
                     [&](std::byte* entry) { capture::put(entry, scope); })) {
      return unless_kept(false);
    }
  }
  ++operator_depth;
  return {};
}

Fault pop_operator() noexcept {
  const std::uint64_t end = capture::ticks();
  if (operator_depth == 0) {
    return {TRACEBAY_WRONG_STATE, "no id is pushed on this thread"};
  }
  --operator_depth;
  if (const WriteTurn turn; turn) {
    if (spans::Span* span = turn.producer().spans.find(TRACEBAY_SCOPE_OPERATOR, 0)) {
      turn.capture().window().is_muted() ? spans::discard(turn, *span)
                                         : spans::close(turn, *span, end);
    }
  }
  return {};
}

void start_new_ids() {
  spans::first_current_id = spans::next_id_block.load();
  steps::reset();
}

}  // namespace tracebay::session::annotations
