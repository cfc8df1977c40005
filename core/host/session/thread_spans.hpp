// Opens and closes the spans of the calling thread, for the C API and for plugins alike.
#pragma once

#include <atomic>
#include <span>

#include "core/host/session/correlation_hooks.hpp"
#include "core/host/writer/annotation_entry.hpp"
#include "core/host/writer/write_turn.hpp"

namespace tracebay::session::spans {

using Span = capture::OpenSpans::Span;

inline std::atomic<std::uint64_t> next_id_block{1};
// Lower ids belong to an earlier capture, and ending them does nothing.
inline std::atomic<std::uint64_t> first_current_id{1};

inline constexpr const char* too_many = "too many ranges were open on one thread";

inline std::uint64_t new_id(const capture::WriteTurn& turn) {
  constexpr std::uint64_t ids_per_block = 256;
  capture::Producer& producer = turn.producer();
  if (producer.next_range_id == producer.range_id_limit) [[unlikely]] {
    turn.capture().open();  // Exit passes over a capture without records, and its open spans.
    producer.next_range_id = next_id_block.fetch_add(ids_per_block, std::memory_order_relaxed);
    producer.range_id_limit = producer.next_range_id + ids_per_block;
  }
  return producer.next_range_id++;
}

// `put_entry` fills in the span's entry. Its start is read last, to leave our own work out of it.
// False if there is no room.
template <typename PutEntry>
[[gnu::always_inline]] inline bool open(const capture::WriteTurn& turn, std::uint32_t scope,
                                        std::uint64_t id, std::size_t size, PutEntry&& put_entry) {
  capture::Producer& producer = turn.producer();
  if (!producer.spans.is_seated()) [[unlikely]] {
    turn.capture().seat(producer);
  }
  Span* span = producer.spans.push(id, scope, size);
  if (span == nullptr) [[unlikely]] {
    return false;
  }
  std::byte* entry = producer.spans.entry(*span);
  put_entry(entry);
  // Operators are too many to tell vendors of. Their launches are found by time.
  if (hooks::count.load(std::memory_order_relaxed) != 0 && scope <= TRACEBAY_SCOPE_RANGE) {
    span->hook_count = hooks::push(producer, scope, id);
  }
  capture::set_start(entry, capture::ticks());
  producer.spans.show();
  return true;
}

// Gives its id, or 0 if it had to be dropped.
[[gnu::always_inline]] inline std::uint64_t open_record(const capture::WriteTurn& turn,
                                                        const capture::Annotation& annotation,
                                                        std::size_t size) {
  const bool is_range = annotation.kind == TRACEBAY_KIND_RANGE;
  const std::uint64_t id = new_id(turn);
  if (open(turn, is_range ? std::uint32_t{TRACEBAY_SCOPE_RANGE} : capture::operator_slice_scope, id,
           size, [&](std::byte* entry) {
             capture::put_annotation(entry, annotation, size, is_range ? id : 0);
           })) [[likely]] {
    return id;
  }
  turn.capture().drop(annotation.source, too_many, 1);
  return 0;
}

void unhook(capture::Producer& producer, Span& span);

// `more` are further arguments, which take `more_size` bytes.
[[gnu::always_inline]] inline void close(const capture::WriteTurn& turn, Span& span,
                                         std::uint64_t end,
                                         std::span<const capture::MeasuredArg> more = {},
                                         std::size_t more_size = 0) {
  capture::Producer& producer = turn.producer();
  if (span.hook_count != 0) {
    unhook(producer, span);
  }
  const std::byte* entry = producer.spans.entry(span);
  producer.spans.hide(span);
  turn.capture().write(producer, capture::source_of_entry(entry), span.size + more_size,
                       span.is_record() ? 1 : 0, [&](capture::Chunk& chunk) {
                         capture::copy_entry(chunk.cursor(), entry, span.size);
                         capture::set_end(chunk.cursor(), end);
                         chunk.commit(more.empty() ? chunk.cursor() + span.size
                                                   : capture::append_args(chunk.cursor(), more));
                       });
  producer.spans.remove(span);
}

// Ends it without a record.
inline void discard(const capture::WriteTurn& turn, Span& span) {
  if (span.hook_count != 0) {
    unhook(turn.producer(), span);
  }
  turn.producer().spans.hide(span);
  turn.producer().spans.remove(span);
}

// Writes one whose times are known.
void write_whole(const capture::WriteTurn& turn, const capture::Annotation& annotation,
                 std::size_t size, std::uint64_t id, std::uint64_t start, std::uint64_t end);

}  // namespace tracebay::session::spans
