#include "core/host/session/flight_table.hpp"

#include "core/host/session/host_table.hpp"
#include "core/host/session/thread_spans.hpp"

namespace tracebay::session {
namespace {

using capture::EntryType;
using capture::WriteTurn;

constexpr std::size_t max_call_name = 256;

[[gnu::flatten]] void enter(tracebay_sink sink, const char* name) {
  const WriteTurn turn;
  if (accepts(turn, sink) && name != nullptr && !turn.capture().is_paused()) {
    capture::OpenSpans& open = turn.producer().spans;
    if (spans::Span* earlier = open.find(capture::call_scope, sink);
        earlier != nullptr &&
        capture::start_of_entry(open.entry(*earlier)) < turn.capture().board().calls_from()) {
      spans::discard(turn, *earlier);
    }
    const capture::Annotation call{
        TRACEBAY_KIND_RUNTIME, TRACEBAY_SHAPE_SLICE, {name, strnlen(name, max_call_name)}};
    const std::size_t size = capture::annotation_size(call.name);
    spans::open(turn, capture::call_scope, sink, size,
                [&](std::byte* entry) { capture::put_annotation(entry, call, size, 0); });
  }
}

[[gnu::flatten]] void leave(tracebay_sink sink) {
  if (const WriteTurn turn; turn && sink != 0) {
    if (spans::Span* call = turn.producer().spans.find(capture::call_scope, sink)) {
      spans::discard(turn, *call);
    }
  }
}

void set_oldest(tracebay_sink sink, tracebay_id track, tracebay_id name,
                std::uint64_t correlation) {
  const WriteTurn turn;
  if (!accepts(turn, sink)) {
    return;
  }
  capture::Capture& capture = turn.capture();
  const auto* place = capture.definitions().find(track, EntryType::track, source_of(sink));
  if (place != nullptr && name == 0) {
    capture.board().clear_work(track);
  } else if (place != nullptr) {
    const auto* text = capture.definitions().find(name, EntryType::string, source_of(sink));
    if (!turn.producer().spans.is_seated()) {
      capture.seat(turn.producer());  // Which waits for the board.
    }
    capture.board().show_work(track, place->label, correlation,
                              text != nullptr ? text->text() : capture::unkept_text);
  }
}

}  // namespace

const tracebay_flight_extension flight_table{.size = sizeof(tracebay_flight_extension),
                                             .enter = enter,
                                             .leave = leave,
                                             .set_oldest = set_oldest};

}  // namespace tracebay::session
