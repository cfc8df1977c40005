// The process's side of the Board in its pool. Any thread may call it, also while there is no pool.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "core/format/format.hpp"

namespace tracebay::capture {

class BoardKeeper {
public:
  // Null before the pool goes. By then no thread may use its desk.
  void attach(Board* board);

  // Null if all are taken. Only its thread writes a desk's entries, and takes no lock for that.
  Desk* take_desk(std::uint32_t thread, std::uint32_t producer);
  void give_back(Desk* desk);
  void note_foreign_end(std::uint32_t producer, Desk::Ended end);

  // A correlation that is there already keeps its age.
  void show_work(std::uint32_t track, std::string_view track_name, std::uint64_t correlation,
                 std::string_view name);
  void clear_work(std::uint32_t track);
  [[nodiscard]] std::string work_entries() const;

  // A plugin that pauses may never say that a call has ended.
  void disown_calls();
  [[nodiscard]] std::uint64_t calls_from() const { return calls_from_; }

  void set_step(std::uint64_t number);
  void set_segment(std::uint32_t number);
  void set_request(std::uint64_t taken, std::uint64_t answered);
  // Shows readers that the process is still alive.
  void beat(bool paused);
  [[nodiscard]] std::uint64_t beats() const;
  // How much of the board has ever been in use.
  [[nodiscard]] std::size_t used_size() const;

  // Sleeps until the bell rings, which this process or a command can do.
  void sleep(std::chrono::nanoseconds longest);
  void ring();

private:
  struct Seat {
    std::uint32_t producer = 0;
    std::uint32_t foreign_ends = 0;
  };
  struct Shown {
    std::uint32_t track = 0;
    std::uint64_t correlation = 0;
  };

  void ring_locked();

  std::atomic<std::uint64_t> calls_from_ = 0;
  mutable std::mutex mutex_;
  BoardHead unattached_{};
  BoardHead* head_ = &unattached_;
  Board* board_ = nullptr;
  std::array<Seat, std::tuple_size_v<decltype(Board::desks)>> seats_{};
  std::array<Shown, std::tuple_size_v<decltype(Board::work)>> shown_{};
  std::size_t desks_used_ = 0;
  bool has_rung_ = false;
};

}  // namespace tracebay::capture
