#include "core/host/writer/chunk_pool.hpp"

#include <utility>

#include "core/support/standby.hpp"

namespace tracebay::capture {
namespace {

// For large entries that nobody waits to see written.
constexpr std::size_t max_heap_bytes = std::size_t{8} << 20U;

}  // namespace

bool ChunkPool::await_writer(std::unique_lock<std::mutex>& lock,
                             const std::function<bool()>& done) {
  // Counted in short waits, so that a suspended process does not wake up to blame its writer.
  constexpr auto step = std::chrono::milliseconds(50);
  ++waiting_;
  auto idle = Clock::duration::zero();
  while (!done() && !stalled_) {
    const std::uint64_t before = progress_;
    woken_ = true;
    writer_wanted_.notify_one();
    writer_advanced_.wait_for(lock, step, [&] { return progress_ != before || stalled_; });
    standby::show_life();
    idle = progress_ != before ? Clock::duration::zero() : idle + step;
    stalled_ = stalled_ || idle >= patience;
  }
  --waiting_;
  return done();
}

ChunkPool::Taken ChunkPool::take(std::size_t room, std::uint32_t thread) {
  Taken taken{nullptr, false};
  std::unique_lock lock(mutex_);
  if (room > slot_size_ - sizeof(ChunkHeader)) {
    if (!stalled_ && (!never_waits_ || heap_bytes_ < max_heap_bytes)) {
      taken.chunk = new Chunk(room);
      heap_bytes_ += room;
    }
  } else {
    const auto may_go_on = [this] { return !free_.empty() || (never_waits_ && stocked_); };
    taken.waited = !may_go_on();
    if ((!taken.waited || await_writer(lock, may_go_on)) && !free_.empty()) {
      taken.chunk = free_.back();
      free_.pop_back();
    }
  }
  if (scarce() && !stalled_) {
    woken_ = true;
    writer_wanted_.notify_one();
  }
  lock.unlock();
  if (taken.chunk != nullptr) {
    taken.chunk->open(this, next_sequence(), thread);
  }
  return taken;
}

void ChunkPool::submit(Chunk* chunk) {
  std::unique_lock lock(mutex_);
  full_.push_back(chunk);
  const bool worth_a_write = full_.size() >= std::min(max_batch, (slots_.size() / 16) + 1);
  lock.unlock();
  if (worth_a_write) {
    writer_wanted_.notify_one();
  }
}

void ChunkPool::submit_if_own(Chunk* chunk) {
  if (chunk != nullptr && chunk->owner() == this) {
    submit(chunk);
  }
}

bool ChunkPool::await_written() {
  std::unique_lock lock(mutex_);
  const std::uint64_t target = recycled_ + full_.size();
  return await_writer(lock, [&] { return recycled_ >= target; });
}

void ChunkPool::await_first_stock() {
  std::unique_lock lock(mutex_);
  await_writer(lock, [this] { return has_first_stock_; });
}

bool ChunkPool::anyone_waits() const {
  const std::scoped_lock lock(mutex_);
  return waiting_ != 0;
}

ChunkPool::Work ChunkPool::await_work(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  writer_wanted_.wait_until(lock, deadline,
                            [this] { return woken_ || closing_ || !full_.empty(); });
  woken_ = false;
  const auto count = static_cast<std::ptrdiff_t>(std::min(full_.size(), max_batch));
  return {
      {full_.begin(), full_.begin() + count}, scarce(), full_.size() > slots_.size() / 2, closing_};
}

void ChunkPool::stock(std::span<std::byte> slots, bool is_last) {
  const std::scoped_lock lock(mutex_);
  for (; slots.size() >= slot_size_; slots = slots.subspan(slot_size_)) {
    free_.insert(free_.begin(), &slots_.emplace_back(slots.first(slot_size_)));
  }
  has_first_stock_ = true;
  stocked_ = is_last;
  ++progress_;
  stalled_ = false;
  writer_advanced_.notify_all();
}

void ChunkPool::recycle() {
  const std::scoped_lock lock(mutex_);
  Chunk* chunk = full_.front();
  full_.pop_front();
  if (chunk->on_heap()) {
    heap_bytes_ -= chunk->entries().size() + chunk->room();
    delete chunk;
  } else {
    chunk->mark_spent();
    free_.push_back(chunk);
  }
  ++recycled_;
  ++progress_;
  stalled_ = false;
  writer_advanced_.notify_all();
}

void ChunkPool::report_closed() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  ++progress_;
  writer_advanced_.notify_all();
}

void ChunkPool::wake_writer() {
  const std::scoped_lock lock(mutex_);
  woken_ = true;
  writer_wanted_.notify_one();
}

bool ChunkPool::close(const std::function<void(const Chunk&)>& show_unwritten) {
  std::unique_lock lock(mutex_);
  closing_ = true;
  writer_wanted_.notify_one();
  if (await_writer(lock, [this] { return closed_; })) {
    return true;
  }
  for (const Chunk* chunk : full_) {
    show_unwritten(*chunk);
  }
  return false;
}

}  // namespace tracebay::capture
