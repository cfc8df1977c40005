#include "core/host/writer/board_keeper.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/format/work_entry.hpp"
#include "core/host/writer/host_clock.hpp"

namespace tracebay::capture {
namespace {

// After all that comes before it, and before all that follows, even if the process is killed.
template <typename Number>
void publish(Number& field, std::type_identity_t<Number> value) {
  std::atomic_ref(field).store(value, std::memory_order_release);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

template <std::size_t Size>
void set_text(std::array<char, Size>& field, std::string_view text) {
  constexpr std::string_view cut_mark = "...";
  std::size_t size = text.size();
  if (size >= Size) {
    for (size = Size - 1 - cut_mark.size(); size != 0 && (text[size] & 0xc0) == 0x80;) {
      --size;  // Not inside a character.
    }
  }
  text.copy(field.data(), size);
  size += size != text.size() ? cut_mark.copy(&field[size], cut_mark.size()) : 0;
  field[size] = '\0';
}

}  // namespace

void BoardKeeper::attach(Board* board) {
  const std::scoped_lock lock(mutex_);
  ring_locked();
  BoardHead* head = board != nullptr ? &board->head : &unattached_;
  *head = *std::exchange(head_, head);
  board_ = board;
}

Desk* BoardKeeper::take_desk(std::uint32_t thread, std::uint32_t producer) {
  const std::scoped_lock lock(mutex_);
  const auto index =
      static_cast<std::size_t>(std::ranges::find(seats_, 0U, &Seat::producer) - seats_.begin());
  if (board_ == nullptr || index == seats_.size()) {
    ++head_->unseen_threads;
    return nullptr;
  }
  seats_[index] = {producer};
  desks_used_ = std::max(desks_used_, index + 1);
  Desk& desk = board_->desks[index];
  publish(desk.size, 0);
  publish(desk.thread, thread);
  return &desk;
}

void BoardKeeper::give_back(Desk* desk) {
  const std::scoped_lock lock(mutex_);
  if (desk == nullptr) {
    --head_->unseen_threads;
  } else if (board_ != nullptr) {
    publish(desk->thread, 0);
    seats_[static_cast<std::size_t>(desk - board_->desks.data())] = {};
  }
}

void BoardKeeper::note_foreign_end(std::uint32_t producer, Desk::Ended end) {
  const std::scoped_lock lock(mutex_);
  Seat* seat = std::ranges::find(seats_, producer, &Seat::producer);
  if (board_ != nullptr && seat != seats_.end()) {
    auto& ended = board_->desks[static_cast<std::size_t>(seat - seats_.data())].ended;
    Desk::Ended& slot = ended[seat->foreign_ends++ % ended.size()];
    publish(slot.id, 0);
    publish(slot.ticks, end.ticks);
    publish(slot.id, end.id);
  }
}

void BoardKeeper::show_work(std::uint32_t track, std::string_view track_name,
                            std::uint64_t correlation, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  Shown* shown = std::ranges::find(shown_, track, &Shown::track);
  shown = shown != shown_.end() ? shown : std::ranges::find(shown_, 0U, &Shown::track);
  if (board_ == nullptr || shown == shown_.end() ||
      (shown->track == track && shown->correlation == correlation)) {
    return;
  }
  *shown = {track, correlation};
  AwaitedWork& work = board_->work[static_cast<std::size_t>(shown - shown_.data())];
  publish(work.since, 0);
  set_text(work.track, track_name);
  set_text(work.name, name);
  publish(work.since, ticks());
}

void BoardKeeper::clear_work(std::uint32_t track) {
  const std::scoped_lock lock(mutex_);
  Shown* shown = std::ranges::find(shown_, track, &Shown::track);
  if (board_ != nullptr && shown != shown_.end()) {
    *shown = {};
    publish(board_->work[static_cast<std::size_t>(shown - shown_.data())].since, 0);
  }
}

std::string BoardKeeper::work_entries() const {
  const std::scoped_lock lock(mutex_);
  std::string entries;
  for (std::size_t index = 0; board_ != nullptr && index < shown_.size(); ++index) {
    entries += shown_[index].track != 0 ? work_entry(board_->work[index]) : "";
  }
  return entries;
}

void BoardKeeper::disown_calls() {
  const std::scoped_lock lock(mutex_);
  publish(head_->calls_from, calls_from_ = ticks());
}

void BoardKeeper::set_step(std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  publish(head_->step, number + 1);
}

void BoardKeeper::set_segment(std::uint32_t number) {
  const std::scoped_lock lock(mutex_);
  publish(head_->segment, number);
}

void BoardKeeper::set_request(std::uint64_t taken, std::uint64_t answered) {
  const std::scoped_lock lock(mutex_);
  publish(head_->taken, taken);
  publish(head_->answered, answered);
}

void BoardKeeper::beat(bool paused) {
  const std::scoped_lock lock(mutex_);
  head_->paused = paused ? 1 : 0;
  head_->alive[(head_->beats + 1) % 2] = sample_clocks();
  publish(head_->beats, head_->beats + 1);
}

std::uint64_t BoardKeeper::beats() const {
  const std::scoped_lock lock(mutex_);
  return head_->beats;
}

std::size_t BoardKeeper::used_size() const {
  const std::scoped_lock lock(mutex_);
  return offsetof(Board, desks) + desks_used_ * sizeof(Desk);
}

void BoardKeeper::sleep(std::chrono::nanoseconds longest) {
  std::unique_lock lock(mutex_);
  if (std::exchange(has_rung_, false)) {
    return;
  }
  const std::uint32_t* bell = &head_->bell;
  const std::uint32_t rings = *bell;
  lock.unlock();
  constexpr std::int64_t second = 1'000'000'000;
  const timespec time{longest.count() / second, longest.count() % second};
  syscall(SYS_futex, bell, FUTEX_WAIT, rings, &time);
}

void BoardKeeper::ring() {
  const std::scoped_lock lock(mutex_);
  ring_locked();
}

void BoardKeeper::ring_locked() {
  has_rung_ = true;
  publish(head_->bell, head_->bell + 1);
  syscall(SYS_futex, &head_->bell, FUTEX_WAKE, 1);
}

}  // namespace tracebay::capture
