#include "core/host/session/detached_ranges.hpp"

#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/host/session/thread_spans.hpp"
#include "core/support/process.hpp"

namespace tracebay::session::detached {
namespace {

using Entry = std::vector<std::byte>;

constexpr std::size_t bytes_per_range = 96;  // Besides its entry.

struct Table {
  std::mutex mutex;
  std::unordered_map<std::uint64_t, Entry> entries;
  std::size_t bytes = 0;
};

// Never destroyed: ranges end during exit.
Table*& table() {
  static auto* instance = new Table;
  return instance;
}

void write_ended(const capture::WriteTurn& turn, const Entry& entry, const Described& more) {
  const std::uint64_t end = capture::ticks();
  turn.capture().write(turn.producer(), capture::source_of_entry(entry.data()),
                       entry.size() + more.size_of_args(), 1, [&](capture::Chunk& chunk) {
                         std::memcpy(chunk.cursor(), entry.data(), entry.size());
                         capture::set_end(chunk.cursor(), end);
                         chunk.commit(capture::append_args(chunk.cursor(), more.annotation.args));
                       });
}

}  // namespace

[[gnu::noinline]] std::uint64_t start(const capture::WriteTurn& turn,
                                      const Described& range) noexcept {
  const std::uint64_t id = spans::new_id(turn);
  const bool kept = guarded_call(false, [&] {
    Entry entry(range.size);
    capture::put_annotation(entry.data(), range.annotation, range.size, 0);
    capture::set_start(entry.data(), capture::ticks());
    const std::scoped_lock lock(table()->mutex);
    const std::size_t bytes = table()->bytes + range.size + bytes_per_range;
    if (bytes > capture::OpenSpans::max_bytes) {
      return false;
    }
    table()->entries.emplace(id, std::move(entry));
    table()->bytes = bytes;
    return true;
  });
  turn.capture().drop(range.annotation.source, too_many, kept ? 0 : 1);
  return kept ? id : 0;
}

[[gnu::noinline]] bool finish(const capture::WriteTurn& turn, std::uint64_t id,
                              const Described& more) noexcept {
  std::unique_lock lock(table()->mutex);
  const auto range = table()->entries.extract(id);
  if (range.empty()) {
    return false;
  }
  table()->bytes -= range.mapped().size() + bytes_per_range;
  lock.unlock();
  write_ended(turn, range.mapped(), more);
  return true;
}

void finish_all() {
  std::unique_lock lock(table()->mutex);
  const auto entries = std::exchange(table()->entries, {});
  table()->bytes = 0;
  lock.unlock();
  const Described mark(TRACEBAY_KIND_RANGE, TRACEBAY_SHAPE_SLICE, "", &capture::unfinished_arg, 1);
  for (const auto& [id, entry] : entries) {
    if (const capture::WriteTurn turn; turn && id >= spans::first_current_id) {
      write_ended(turn, entry, mark);
    }
  }
}

void forget_after_fork() { keep_for_ever(std::exchange(table(), new Table)); }

}  // namespace tracebay::session::detached
