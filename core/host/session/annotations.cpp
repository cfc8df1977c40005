#include "core/host/session/annotations.hpp"

#include <charconv>

#include "core/host/session/arg_check.hpp"
#include "core/host/session/correlation_hooks.hpp"
#include "core/host/writer/annotation_entry.hpp"
#include "core/host/writer/write_turn.hpp"

namespace tracebay::session::annotations {
namespace {

using capture::Annotation;
using capture::host_source;
using capture::Producer;
using capture::WriteTurn;
using Span = capture::OpenSpans::Span;

constexpr std::uint64_t ids_per_block = 256;

std::atomic<std::uint64_t> next_id_block{1};
std::atomic<std::uint64_t> first_current_id{1};

Fault invalid(const char* text) { return {TRACEBAY_INVALID_ARGUMENT, text}; }

// A caller's name and arguments, checked and measured.
struct Described {
  [[gnu::always_inline]] Described(std::uint8_t kind, std::uint8_t shape, const char* name,
                                   const tracebay_arg* args, std::size_t arg_count)
      : annotation{kind, shape} {
    if (name == nullptr || (args == nullptr && arg_count != 0) || arg_count > measured.size())
        [[unlikely]] {
      fault = arg_count > measured.size() ? "there are more than 64 arguments"
                                          : "the name or the arguments are null";
      return;
    }
    annotation.name = name;
    annotation.args = {measured.data(), arg_count};
    size = capture::annotation_size(annotation.name);
    for (std::size_t index = 0; index < arg_count; ++index) {
      fault = arg_fault(args[index]);
      if (fault != nullptr) [[unlikely]] {
        return;
      }
      measured[index] = capture::MeasuredArg::of(args[index]);
      size += measured[index].encoded_size();
    }
    fault = size > capture::max_text_size ? "the name and the arguments exceed 1 MiB" : nullptr;
  }

  const char* fault = nullptr;
  Annotation annotation;
  std::size_t size = 0;
  std::array<capture::MeasuredArg, 64> measured;
};

std::uint64_t new_range_id(Producer& producer) {
  if (producer.next_range_id == producer.range_id_limit) [[unlikely]] {
    producer.next_range_id = next_id_block.fetch_add(ids_per_block, std::memory_order_relaxed);
    producer.range_id_limit = producer.next_range_id + ids_per_block;
  }
  return producer.next_range_id++;
}

// `put_entry` fills in the span's entry. Its start is read last, to leave our own work out of it.
template <typename PutEntry>
[[gnu::always_inline]] inline Fault open_span(const WriteTurn& turn, std::uint32_t scope,
                                              std::uint64_t id, std::size_t size,
                                              PutEntry&& put_entry) {
  Producer& producer = turn.producer();
  Span* span = producer.spans.push(id, scope, size);
  if (span == nullptr) [[unlikely]] {
    constexpr const char* reason = "too many ranges were open on one thread";
    turn.capture().drop(host_source, reason, scope == TRACEBAY_SCOPE_RANGE ? 1 : 0);
    return {TRACEBAY_FAILED, reason};
  }
  std::byte* entry = producer.spans.entry(*span);
  put_entry(entry);
  if (hooks::count.load(std::memory_order_relaxed) != 0) {
    span->hook_count = hooks::push(producer, scope, id);
  }
  capture::set_start(entry, capture::ticks());
  return {};
}

// Vendors keep a stack, so spans that began inside this one come off first, and go back on.
[[gnu::noinline]] void unhook(Producer& producer, Span& span) {
  const std::span<Span> all = producer.spans.all();
  const std::span<Span> inner(&span + 1, all.data() + all.size());
  for (auto other = inner.rbegin(); other != inner.rend(); ++other) {
    if (other->scope == span.scope) {
      hooks::pop(producer, span.scope, other->hook_count);
    }
  }
  hooks::pop(producer, span.scope, span.hook_count);
  for (Span& other : inner) {
    if (other.scope == span.scope) {
      other.hook_count = hooks::push(producer, span.scope, other.id);
    }
  }
}

[[gnu::always_inline]] inline void close_span(const WriteTurn& turn, Span& span,
                                              std::uint64_t end) {
  Producer& producer = turn.producer();
  if (span.hook_count != 0) {
    unhook(producer, span);
  }
  turn.capture().write(producer, host_source, span.size, span.scope == TRACEBAY_SCOPE_RANGE ? 1 : 0,
                       [&](capture::Chunk& chunk) {
                         capture::copy_entry(chunk.cursor(), producer.spans.entry(span), span.size);
                         capture::set_end(chunk.cursor(), end);
                         chunk.commit(chunk.cursor() + span.size);
                       });
  producer.spans.remove(span);
}

[[gnu::always_inline]] inline Fault open_range(const WriteTurn& turn, const Annotation& range,
                                               std::size_t size, std::uint64_t& id) {
  const std::uint64_t new_id = new_range_id(turn.producer());
  const Fault fault = open_span(turn, TRACEBAY_SCOPE_RANGE, new_id, size, [&](std::byte* entry) {
    capture::put_annotation(entry, range, size, new_id);
  });
  id = fault.status == TRACEBAY_OK ? new_id : 0;
  return fault;
}

void close_step(const WriteTurn& turn) {
  capture::OpenSpans& spans = turn.producer().spans;
  if (Span* step = spans.step != 0 ? spans.find(TRACEBAY_SCOPE_RANGE, spans.step) : nullptr) {
    close_span(turn, *step, capture::ticks());
  }
  spans.step = 0;
}

Fault write_point(std::uint8_t kind, std::uint8_t shape, const char* name, const tracebay_arg* args,
                  std::size_t arg_count) {
  const Described point(kind, shape, name, args, arg_count);
  if (point.fault != nullptr) {
    return invalid(point.fault);
  }
  if (const WriteTurn turn; turn) {
    const std::uint64_t now = capture::ticks();
    turn.capture().write(turn.producer(), host_source, point.size, 1, [&](capture::Chunk& chunk) {
      std::byte* end = capture::put_annotation(chunk.cursor(), point.annotation, point.size, 0);
      capture::set_times(chunk.cursor(), now, now);
      chunk.commit(end);
    });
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
  return turn ? open_range(turn, range.annotation, range.size, id) : Fault{};
}

[[gnu::flatten]] Fault end_range(std::uint64_t id) noexcept {
  const std::uint64_t end = capture::ticks();
  const WriteTurn turn;
  if (!turn || id == 0) {
    return {};
  }
  if (Span* span = turn.producer().spans.find(TRACEBAY_SCOPE_RANGE, id)) [[likely]] {
    close_span(turn, *span, end);
    return {};
  }
  return id < first_current_id
             ? Fault{}
             : Fault{TRACEBAY_WRONG_STATE, "the range is not open on this thread"};
}

Fault begin_step(std::uint64_t number) noexcept {
  const WriteTurn turn;
  if (!turn) {
    return {};
  }
  close_step(turn);
  constexpr std::string_view prefix = "ProfilerStep#";
  std::array<char, prefix.size() + 20> text{};
  char* digits = text.data() + prefix.copy(text.data(), prefix.size());
  const std::string_view name(text.data(), std::to_chars(digits, text.end(), number).ptr);
  return open_range(turn, {TRACEBAY_KIND_RANGE, TRACEBAY_SHAPE_SLICE, name},
                    capture::annotation_size(name), turn.producer().spans.step);
}

void end_step() noexcept {
  if (const WriteTurn turn; turn) {
    close_step(turn);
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
  Fault fault;
  if (const WriteTurn turn; turn) {
    const capture::ScopeEntry scope{
        {sizeof scope, capture::EntryType::scope, host_source}, 0, 0, id};
    fault = open_span(turn, TRACEBAY_SCOPE_OPERATOR, id, sizeof scope,
                      [&](std::byte* entry) { capture::put(entry, scope); });
  }
  operator_depth += fault.status == TRACEBAY_OK ? 1 : 0;
  return fault;
}

Fault pop_operator() noexcept {
  const std::uint64_t end = capture::ticks();
  if (operator_depth == 0) {
    return {TRACEBAY_WRONG_STATE, "no id is pushed on this thread"};
  }
  --operator_depth;
  if (const WriteTurn turn; turn) {
    if (Span* span = turn.producer().spans.find(TRACEBAY_SCOPE_OPERATOR, 0)) {
      close_span(turn, *span, end);
    }
  }
  return {};
}

void start_new_ids() { first_current_id = next_id_block.load(); }

}  // namespace tracebay::session::annotations
