#include "core/host/session/context_table.hpp"

#include <unistd.h>

#include "core/host/session/backend.hpp"
#include "core/host/session/described.hpp"
#include "core/host/session/detached_ranges.hpp"
#include "core/host/session/host_table.hpp"
#include "core/host/session/session.hpp"
#include "core/host/session/steps.hpp"
#include "core/host/session/thread_spans.hpp"
#include "core/host/writer/record_entry.hpp"
#include "core/support/process.hpp"

namespace tracebay::session {
namespace {

using capture::Producer;
using capture::WriteTurn;

// A span's handle has its id in the low bits, and its producer's number in the high bits.
constexpr unsigned id_bits = 46;
constexpr std::uint64_t no_producer = (std::uint64_t{1} << (64 - id_bits)) - 1;

tracebay_span handle_of(std::uint64_t producer, std::uint64_t id) {
  return id != 0 ? producer << id_bits | id : 0;
}

bool is_sound(const WriteTurn& turn, const Described& described) {
  if (described.fault != nullptr) [[unlikely]] {
    turn.capture().drop(described.annotation.source, described.fault, 1);
  }
  return described.fault == nullptr;
}

[[gnu::noinline]] void close_those_ended_elsewhere(const WriteTurn& turn) {
  for (const auto [id, end] : turn.producer().foreign_ends.take()) {
    if (spans::Span* span = turn.producer().spans.find_record(id)) {
      spans::close(turn, *span, end);
    }
  }
}

[[gnu::flatten]] tracebay_span begin_span(tracebay_sink sink, std::uint32_t role, const char* name,
                                          const tracebay_arg* args, std::size_t arg_count) {
  const WriteTurn turn;
  if (!accepts(turn, sink) || turn.capture().is_paused()) {
    return 0;
  }
  Described span(role == TRACEBAY_SPAN_OPERATOR ? TRACEBAY_KIND_OTHER : TRACEBAY_KIND_RANGE,
                 TRACEBAY_SHAPE_SLICE, name, args, arg_count, source_of(sink));
  span.fault = role > TRACEBAY_SPAN_DETACHED ? "a span had an unknown role" : span.fault;
  if (!is_sound(turn, span)) [[unlikely]] {
    return 0;
  }
  if (turn.producer().foreign_ends.any()) [[unlikely]] {
    close_those_ended_elsewhere(turn);
  }
  return role == TRACEBAY_SPAN_DETACHED
             ? handle_of(no_producer, detached::start(turn, span))
             : handle_of(turn.producer().number,
                         spans::open_record(turn, span.annotation, span.size));
}

[[gnu::noinline]] void leave_to_its_thread(std::uint64_t number, capture::ForeignEnds::End end) {
  guarded_call([&] {
    Producer::for_each([&](Producer& producer) {
      if (producer.number == number) {
        producer.foreign_ends.add(end);
      }
    });
  });
}

bool is_outermost_operator(capture::OpenSpans& open, const spans::Span& span) {
  return &*std::ranges::find(open.all(), span.scope, &spans::Span::scope) == &span &&
         span.scope == capture::operator_slice_scope;
}

[[gnu::flatten]] void end_span(tracebay_span handle, const tracebay_arg* args,
                               std::size_t arg_count) {
  const std::uint64_t end = capture::ticks();
  const std::uint64_t holder = handle >> id_bits;
  const std::uint64_t id = handle ^ holder << id_bits;
  if (id < spans::first_current_id.load(std::memory_order_relaxed)) {
    return;
  }
  const WriteTurn turn;
  if (!turn) {
    return;
  }
  Described more(TRACEBAY_KIND_RANGE, TRACEBAY_SHAPE_SLICE, "", args, arg_count);
  if (more.fault != nullptr) [[unlikely]] {
    turn.capture().drop(capture::host_source, "the arguments at a span's end were faulty", 1);
    more.annotation.args = {};
    more.size = capture::annotation_size(more.annotation.name);
  }
  if (holder == no_producer) {
    detached::finish(turn, id, more);
  } else if (holder != turn.producer().number) {
    leave_to_its_thread(holder, {id, end});
    turn.capture().board().note_foreign_end(static_cast<std::uint32_t>(holder), {id, end});
  } else if (spans::Span* span = turn.producer().spans.find_record(id)) {
    // The caller's stack is still what it was when the operator began.
    if (turn.capture().stacks() != nullptr && is_outermost_operator(turn.producer().spans, *span)) {
      capture::write_stack(turn, span->size + more.size_of_args());
    }
    spans::close(turn, *span, end, more.annotation.args, more.size_of_args());
  }
}

void write_instant(tracebay_sink sink, const char* name, const tracebay_arg* args,
                   std::size_t arg_count) {
  const Described point(TRACEBAY_KIND_RANGE, TRACEBAY_SHAPE_INSTANT, name, args, arg_count,
                        source_of(sink));
  if (const WriteTurn turn;
      accepts(turn, sink) && !turn.capture().is_paused() && is_sound(turn, point)) {
    const std::uint64_t now = capture::ticks();
    spans::write_whole(turn, point.annotation, point.size, 0, now, now);
  }
}

void mark_step(tracebay_sink sink, std::uint32_t edge) {
  if (const WriteTurn turn; accepts(turn, sink)) {
    steps::mark(turn, source_of(sink), edge);
  }
}

void name_thread(tracebay_sink sink, std::uint32_t thread, const char* name) {
  guarded_call([&] {
    const auto backend = Backend::find(sink);
    if (const auto capture = backend ? backend->capture() : nullptr; capture && name != nullptr) {
      thread = thread != 0 ? thread : static_cast<std::uint32_t>(thread_id());
      if (capture->note(source_of(sink), "thread " + std::to_string(thread),
                        capture::thread_note(thread, name)) == capture::Ledger::Noted::no_room) {
        backend->log(TRACEBAY_LOG_WARNING, "there was no room for further names of threads");
      }
    }
  });
}

void name_stream(tracebay_sink sink, const char* api, std::uint64_t handle, const char* name) {
  if (const WriteTurn turn; accepts(turn, sink) && api != nullptr && name != nullptr) {
    hooks::name_stream(turn.producer(), api, handle, name);
  }
}

void visit_open(tracebay_sink sink, tracebay_span_visitor visit, void* context) {
  const WriteTurn turn;
  if (!accepts(turn, sink) || visit == nullptr) {
    return;
  }
  capture::OpenSpans& open = turn.producer().spans;
  for (const spans::Span& span : open.all()) {
    if (span.is_record() && span.id != open.step) {
      const std::string_view name = capture::name_of_entry(open.entry(span));
      visit(context, handle_of(turn.producer().number, span.id),
            span.scope == TRACEBAY_SCOPE_RANGE ? TRACEBAY_SPAN_RANGE : TRACEBAY_SPAN_OPERATOR,
            name.data(), name.size());
    }
  }
}

void set_recording(tracebay_sink sink, std::uint32_t records) {
  guarded_call([&] {
    const auto backend = Backend::find(sink);
    if (const auto session = Session::running(); session && backend && backend->capture()) {
      records != 0 ? session->resume() : session->pause();
    }
  });
}

}  // namespace

const tracebay_context_extension context_table{.size = sizeof(tracebay_context_extension),
                                               .begin = begin_span,
                                               .end = end_span,
                                               .instant = write_instant,
                                               .mark_step = mark_step,
                                               .name_thread = name_thread,
                                               .name_stream = name_stream,
                                               .visit_open = visit_open,
                                               .set_recording = set_recording};

}  // namespace tracebay::session
