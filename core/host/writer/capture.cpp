#include "core/host/writer/capture.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "core/host/writer/annotation_entry.hpp"
#include "core/support/folders.hpp"
#include "core/support/log.hpp"
#include "core/support/process.hpp"

namespace tracebay::capture {
namespace {

constexpr const char* stalled_reason = "the writer stalled";

std::atomic<std::uint64_t> latest_serial{0};

std::string thread_name_entry(std::uint32_t thread) {
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  return text_entry<NoteEntry>(EntryType::note, host_source, 0, thread_note(thread, name.data()));
}

// Waits for a thread to end its turn, and gives its parked chunk, or the marker if it is stuck.
Chunk* await_parked(Producer& producer, const ReclaimFence& fence,
                    ChunkPool::Clock::time_point deadline) {
  Chunk* chunk = producer.take_parked(fence);
  while (chunk == Producer::marker() && ChunkPool::Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    standby::show_life();
    chunk = producer.take_parked(fence);
  }
  return chunk;
}

}  // namespace

Capture::Capture(Options options, std::shared_ptr<Definitions> definitions)
    : serial_(++latest_serial),
      gates_(options.sources.size()),
      definitions_(std::move(definitions)),
      options_(std::move(options)),
      stem_(options_.folder + "/" + options_.name_prefix + std::to_string(getpid()) + "-" +
            unique_token()),
      ledger_(options_.sources.size()),
      memory_(options_.memory_budget),
      pool_(memory_.slot_size(), /*never_waits=*/options_.keep.is_ring()),
      writer_(pool_, memory_, ledger_, board_, options_.keep) {}

void Capture::activate(bool paused) {
  choose_tick_source();
  started_ = sample_clocks();
  if (paused) {
    window_.pause(started_.monotonic);
    window_.mute();
  }
  active = this;
}

void Capture::on_first_record(std::function<void()> listener) {
  const std::scoped_lock lock(start_mutex_);
  if (opened_) {
    listener();
  } else {
    first_record_listeners_.push_back(std::move(listener));
  }
}

void Capture::open() noexcept {
  if (!writing_) {
    guarded_call([this] { start_writer(); });
  }
}

void Capture::open_board() noexcept {
  guarded_call([this] {
    if (start_writer()) {
      pool_.await_first_stock();
    }
  });
}

void Capture::seat(Producer& producer) noexcept {
  open_board();
  producer.spans.sit_at(board_.take_desk(producer.thread, producer.number));
}

void Capture::count_step() noexcept {
  if (window_.count_step()) {
    guarded_call([this] {
      window_.pause(posix_ns(CLOCK_MONOTONIC));
      board_.ring();  // The backends are told on another thread.
    });
  }
}

void Capture::show_life() {
  board_.beat(window_.is_paused());
  if (!memory_.outlives_process()) {
    pool_.wake_writer();  // To copy the board to its file.
  }
}

bool Capture::start_writer() {
  if (writing_) {
    return true;
  }
  const std::scoped_lock lock(start_mutex_);
  if (!writing_ && !finished_) {
    if (!opened_.exchange(true)) {
      options_.on_open(stem_);
      standby_.emplace();
      for (const auto& listener : first_record_listeners_) {
        listener();
      }
    }
    // Described only now, since programs set their rank after they have started.
    Writer::Options plan{options_.folder,
                         stem_,
                         process_description(options_.sources),
                         started_,
                         options_.min_free,
                         [this] { reclaim_idle_chunks(); },
                         [this] { forget_old_strings(); },
                         observer_};
    writing_ = start_thread("tracebay-write", [self = shared_from_this(), plan = std::move(plan)] {
      self->writer_.run(plan);
    });
  }
  return writing_;
}

void Capture::enrol(Producer& producer) const noexcept {
  producer.capture_serial = serial_;
  producer.chunk = nullptr;  // One of an earlier capture, which gave up waiting for this thread.
  producer.thread = static_cast<std::uint32_t>(thread_id());
  producer.named_in.reset();
  producer.next_range_id = producer.range_id_limit = 0;
  producer.spans.clear();
}

const char* Capture::replace_chunk(Producer& producer, std::size_t size) {
  if (size > max_chunk_size / 2) {
    return "a record was too large";
  }
  if (producer.chunk != nullptr) {
    pool_.submit(std::exchange(producer.chunk, nullptr));
    ReclaimFence::enable_membarrier();  // It has filled a chunk, so speed matters to this process.
  }
  const bool opening = !pool_.stocked();
  if (!start_writer()) {
    return "no writer thread could be started";
  }
  constexpr std::string_view stall_name = "Tracebay: waiting for the writer";
  const std::uint32_t segment = writer_.segment();
  const bool needs_name =
      producer.named_in != segment && std::cmp_equal(producer.thread, thread_id());
  const std::string name = needs_name ? thread_name_entry(producer.thread) : "";
  const std::uint64_t before = ticks();
  const auto [chunk, waited] =
      pool_.take(size + name.size() + annotation_size(stall_name), producer.thread);
  if (chunk == nullptr) {
    return options_.keep.is_ring() ? "the pool was full, and a ring never waits" : stalled_reason;
  }
  chunk->append(name);
  if (waited && !opening) {
    const Annotation stall{TRACEBAY_KIND_OVERHEAD, TRACEBAY_SHAPE_SLICE, stall_name};
    std::byte* end = put_annotation(chunk->cursor(), stall, annotation_size(stall_name), 0);
    set_times(chunk->cursor(), before, ticks());
    chunk->commit(end);
  }
  producer.named_in = segment;
  producer.chunk = chunk;
  return nullptr;
}

bool Capture::refill(Producer& producer, std::uint16_t source, std::size_t size,
                     std::uint64_t records) noexcept {
  ++gates_[source].activity;
  const char* failure = guarded_call<const char*>("out of memory", [&] {
    const char* reason = replace_chunk(producer, size);
    if (reason != nullptr) {
      warn_once(reason);
    } else if (const std::string trouble = warned_ ? "" : writer_.failure(); !trouble.empty()) {
      warn_once(path() + ": " + trouble);
    }
    return reason;
  });
  if (failure != nullptr) {
    drop(source, failure, records);
  }
  return failure == nullptr;
}

void Capture::write_through(Producer& producer) noexcept {
  // The heap does not outlive the process, and is outside the budget.
  guarded_call([&] {
    pool_.submit(std::exchange(producer.chunk, nullptr));
    if (!options_.keep.is_ring()) {
      pool_.await_written();
    }
  });
}

void Capture::warn_once(const std::string& trouble) {
  if (!warned_.exchange(true)) {
    log::warning("records are being dropped: " + trouble);
  }
}

std::uint64_t Capture::activity(std::uint16_t source) {
  return gates_[source].activity += pool_.anyone_waits() ? 1 : 0;
}

Ledger::Noted Capture::note(std::uint16_t source, std::string subject, std::string json) {
  const Ledger::Noted noted = ledger_.note(source, std::move(subject), std::move(json));
  if (noted == Ledger::Noted::changed && writing_) {
    pool_.wake_writer();
  }
  return noted;
}

void Capture::drop(std::uint16_t source, std::string_view reason, std::uint64_t count) noexcept {
  if (count != 0) {
    guarded_call([&] {
      ledger_.add_loss(source, reason, count);
      start_writer();  // A loss belongs in the trace, even if nothing else does.
    });
  }
}

void Capture::retire(Producer& producer, std::uint64_t end) {
  OpenSpans& spans = producer.spans;
  std::vector<ForeignEnds::End> ended = producer.foreign_ends.take();
  std::ranges::sort(ended, {}, &ForeignEnds::End::id);
  for (auto span = spans.all().rbegin(); span != spans.all().rend(); ++span) {
    spans.hide(*span);
    if (span->scope == call_scope) {
      continue;
    }
    const auto elsewhere = std::ranges::lower_bound(ended, span->id, {}, &ForeignEnds::End::id);
    const bool has_ended =
        span->is_record() && elsewhere != ended.end() && elsewhere->id == span->id;
    const bool cut_short = span->is_record() && span->id != spans.step && !has_ended;
    write(producer, source_of_entry(spans.entry(*span)), span->size + unfinished_mark_size,
          span->is_record() ? 1 : 0, [&](Chunk& chunk) {
            std::byte* entry = chunk.cursor();
            std::memcpy(entry, spans.entry(*span), span->size);
            set_end(entry, has_ended ? elsewhere->ticks : end);
            chunk.commit(cut_short ? mark_unfinished(entry) : entry + span->size);
          });
  }
  if (spans.is_seated()) {
    board_.give_back(spans.desk());
  }
  spans.clear();
  if (producer.chunk != nullptr) {
    pool_.submit(std::exchange(producer.chunk, nullptr));
  }
  producer.capture_serial = 0;
}

void Capture::reclaim_idle_chunks() {
  const std::scoped_lock lock(reclaim_mutex_);
  if (active != this) {
    return;  // Parked chunks are now for finish, or are those of a later capture.
  }
  const ReclaimFence fence;
  Producer::for_each([&](Producer& producer) {
    if (Chunk* chunk = producer.take_parked(fence); chunk != Producer::marker()) {
      pool_.submit_if_own(chunk);
    }
  });
}

void Capture::forget_old_strings() {
  definitions_->forget_old_strings(pool_.latest_sequence(), [] {
    const auto deadline = ChunkPool::Clock::now() + std::chrono::milliseconds(5);
    const ReclaimFence fence;
    bool all_seen = true;
    Producer::for_each([&](Producer& producer) {
      while (all_seen && producer.busy) {
        std::this_thread::yield();
        all_seen = ChunkPool::Clock::now() < deadline;
      }
    });
    return all_seen;
  });
}

void Capture::drain() {
  const auto deadline = ChunkPool::Clock::now() + std::chrono::seconds(1);
  {
    const std::scoped_lock lock(reclaim_mutex_);
    if (active != this || !writing_) {
      return;
    }
    const ReclaimFence fence;
    Producer::for_each([&](Producer& producer) {
      if (Chunk* chunk = await_parked(producer, fence, deadline); chunk != Producer::marker()) {
        pool_.submit_if_own(chunk);
      }
    });
  }
  pool_.await_written();
}

bool Capture::retire_producers() {
  {
    const std::scoped_lock lock(reclaim_mutex_);
    active = nullptr;
  }
  const ReclaimFence fence;
  const std::uint64_t end = ticks();
  // Longer than a thread can wait for a stalled writer.
  const auto deadline = ChunkPool::Clock::now() + ChunkPool::patience + std::chrono::seconds(1);
  std::vector<Producer*> idle;
  bool all_idle = true;
  Producer::for_each([&](Producer& producer) {
    if (Chunk* chunk = await_parked(producer, fence, deadline); chunk == Producer::marker()) {
      all_idle = false;
    } else {
      pool_.submit_if_own(chunk);
      idle.push_back(&producer);
    }
  });
  for (Producer* producer : idle) {
    if (producer->capture_serial == serial_) {
      producer->chunk = nullptr;
      retire(*producer, end);
    }
  }
  return all_idle;
}

void Capture::finish() {
  const bool all_idle = retire_producers();
  if (!all_idle) {
    leak(shared_from_this());  // A stuck thread may yet write to it.
  }
  {
    const std::scoped_lock lock(start_mutex_);
    finished_ = true;
  }
  if (writing_) {
    close_file(all_idle);
  }
  standby_.reset();
  board_.ring();
}

void Capture::close_file(bool all_idle) {
  writer_.set_end(sample_clocks(), !all_idle);
  const bool closed = pool_.close([this](const Chunk& unwritten) {
    writer_.leak();
    const Counts counts = count_records(Indexer().index(unwritten.entries()), gates_.size());
    if (memory_.outlives_process() && !unwritten.on_heap()) {
      ledger_.add_written(counts);  // Readers find them in the pool's file.
    } else {
      ledger_.add_loss(counts, stalled_reason);
    }
  });
  if (!closed) {
    log::warning(path() + " was left unfinished, because its writer stalled");
  }
}

}  // namespace tracebay::capture
