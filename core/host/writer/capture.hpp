// One process's capture of one session.
//
// At most one is active, and only that one takes records. Nothing is created before its first
// record, which opens the pool and starts the writer thread. Closing makes it inactive, waits for
// the threads that are in a WriteTurn, and writes the account.
//
// Each emitting thread is a Producer, and fills a chunk of its own without a lock. Full chunks go
// to the Writer's thread, which appends them to the file and returns them to the ChunkPool. That
// thread also reclaims the chunks of idle producers, behind a ReclaimFence. Definitions, and the
// Ledger of notes and losses, are shared by all threads. So are the Window, which says whether it
// is paused, and the BoardKeeper, which shows what is in flight.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/host/writer/chunk_pool.hpp"
#include "core/host/writer/definitions.hpp"
#include "core/host/writer/descriptions.hpp"
#include "core/host/writer/ledger.hpp"
#include "core/host/writer/pool_memory.hpp"
#include "core/host/writer/producer.hpp"
#include "core/host/writer/window.hpp"
#include "core/host/writer/writer.hpp"
#include "core/support/standby.hpp"

namespace tracebay::capture {

inline constexpr std::uint16_t host_source = 0;

class Capture : public std::enable_shared_from_this<Capture> {
public:
  struct Options {
    std::string folder;  // Absolute.
    std::string name_prefix;
    std::size_t memory_budget;
    std::optional<std::uint64_t> min_free;
    Keep keep;
    std::vector<Source> sources;
    // Told the files' stem at the first record, before any is made.
    std::function<void(const std::string&)> on_open;
  };

  // A plugin that reads the calling thread's stack.
  struct StackSource {
    std::uint16_t source;
    void* instance;
    decltype(tracebay_companion_extension::read_stack) read;
  };

  // What threads write to, through a WriteTurn.
  static inline std::atomic<Capture*> active{nullptr};

  Capture(Options options, std::shared_ptr<Definitions> definitions);

  // Opens the window. No other capture may be active.
  void activate(bool paused);
  // Has all that was handed over so far written.
  void drain();
  // Closes the window and the file.
  void finish();

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  [[nodiscard]] const ClockSample& started() const { return started_; }
  [[nodiscard]] const std::string& stem() const { return stem_; }
  // Of the file that is being written.
  [[nodiscard]] std::string path() const { return FileName{stem_, writer_.segment()}.path(); }
  [[nodiscard]] Window& window() { return window_; }
  [[nodiscard]] BoardKeeper& board() { return board_; }
  [[nodiscard]] Definitions& definitions() const { return *definitions_; }
  [[nodiscard]] const std::shared_ptr<Definitions>& shared_definitions() const {
    return definitions_;
  }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  [[nodiscard]] bool outlives_process() const { return memory_.outlives_process(); }
  [[nodiscard]] bool is_opened() const { return opened_; }

  // A source writes only while its key is set. 0 is no key.
  void set_key(std::uint16_t source, std::uint64_t key) { gates_[source].key = key; }
  [[nodiscard]] bool has_key(std::uint16_t source, std::uint64_t key) const {
    return source < gates_.size() && key != 0 && gates_[source].key == key;
  }

  // Opens the capture, as its first record would.
  void open() noexcept;
  // Also waits until the board is there.
  void open_board() noexcept;
  // A paused process opens its capture when it would have made a record, so that it can be resumed.
  bool is_paused() noexcept { return window_.is_paused() && (open(), window_.is_paused()); }
  bool is_muted() noexcept { return window_.is_muted() && (open(), window_.is_muted()); }
  // A step was recorded.
  void count_step() noexcept;
  // Puts the time and the window's state on the board.
  void show_life();
  // The writer's thread shows it each chunk. Call it before the first record.
  void observe_with(std::function<void(std::string_view)> observer) {
    observer_ = std::move(observer);
  }
  // Calls the function at the first record, or at once if there has been one.
  void on_first_record(std::function<void()> listener);

  // If several plugins offer stacks, the first is used.
  void offer_stacks(const StackSource& source) {
    if (stacks() == nullptr) {
      stack_source_ = source;
      has_stacks_ = true;
    }
  }
  [[nodiscard]] const StackSource* stacks() const {
    return has_stacks_.load(std::memory_order_acquire) ? &stack_source_ : nullptr;
  }

  // Changes for as long as a source fills chunks, or is kept waiting for one.
  [[nodiscard]] std::uint64_t activity(std::uint16_t source);

  Ledger::Noted note(std::uint16_t source, std::string subject, std::string json);
  void drop(std::uint16_t source, std::string_view reason, std::uint64_t count) noexcept;

  // ---- Within a WriteTurn ----

  void enrol(Producer& producer) const noexcept;
  // Call this before the producer's first span.
  void seat(Producer& producer) noexcept;
  // Ends the producer's open spans, and takes its chunk.
  void retire(Producer& producer, std::uint64_t end);

  // Calls `write(chunk)` on a chunk with room for `size` bytes. If there is none, counts `records`
  // as dropped and gives false.
  template <typename Write>
  [[gnu::always_inline]] bool write(Producer& producer, std::uint16_t source, std::size_t size,
                                    std::uint64_t records, Write&& write) {
    if (producer.chunk != nullptr && producer.chunk->room() >= size) [[likely]] {
      write(*producer.chunk);
      return true;
    }
    if (!refill(producer, source, size, records)) {
      return false;
    }
    write(*producer.chunk);
    if (producer.chunk->on_heap()) {
      write_through(producer);
    }
    return true;
  }

private:
  struct Gate {
    std::atomic<std::uint64_t> key{0};
    std::atomic<std::uint64_t> activity{0};
  };

  bool start_writer();
  bool refill(Producer& producer, std::uint16_t source, std::size_t size,
              std::uint64_t records) noexcept;
  const char* replace_chunk(Producer& producer, std::size_t size);
  void write_through(Producer& producer) noexcept;
  void reclaim_idle_chunks();
  void forget_old_strings();
  bool retire_producers();
  void close_file(bool all_idle);
  void warn_once(const std::string& trouble);

  const std::uint64_t serial_;
  std::vector<Gate> gates_;
  const std::shared_ptr<Definitions> definitions_;
  const Options options_;
  const std::string stem_;
  ClockSample started_{};
  StackSource stack_source_{};
  std::atomic<bool> has_stacks_ = false;

  alignas(64) Ledger ledger_;
  alignas(64) Window window_{ledger_};
  alignas(64) BoardKeeper board_;
  PoolMemory memory_;
  ChunkPool pool_;
  Writer writer_;

  std::mutex reclaim_mutex_;
  std::mutex start_mutex_;
  std::optional<standby::Need> standby_;
  std::vector<std::function<void()>> first_record_listeners_;
  std::function<void(std::string_view)> observer_;
  std::atomic<bool> opened_ = false;
  std::atomic<bool> writing_ = false;
  bool finished_ = false;
  std::atomic<bool> warned_ = false;
};

}  // namespace tracebay::capture
