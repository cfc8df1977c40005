#include "core/host/session/thread_spans.hpp"

namespace tracebay::session::spans {

// Vendors keep a stack, so spans that began inside this one come off first, and go back on.
[[gnu::noinline]] void unhook(capture::Producer& producer, Span& span) {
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

void write_whole(const capture::WriteTurn& turn, const capture::Annotation& annotation,
                 std::size_t size, std::uint64_t id, std::uint64_t start, std::uint64_t end) {
  turn.capture().write(turn.producer(), annotation.source, size, 1, [&](capture::Chunk& chunk) {
    std::byte* after = capture::put_annotation(chunk.cursor(), annotation, size, id);
    capture::set_times(chunk.cursor(), start, end);
    chunk.commit(after);
  });
}

}  // namespace tracebay::session::spans
