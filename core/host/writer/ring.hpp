// When a ring begins a segment, and which of its segments it lets go.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>

namespace tracebay::capture {

// Without a time or a size, a capture keeps everything in one file.
struct Keep {
  std::optional<std::chrono::nanoseconds> time;
  std::optional<std::uint64_t> size;

  [[nodiscard]] bool is_ring() const { return time || size; }
};

class Ring {
public:
  using Clock = std::chrono::steady_clock;

  explicit Ring(const Keep& keep) : keep_(keep) {}

  // Whether the open segment, which has grown by this much since its notes, is to be closed.
  [[nodiscard]] bool is_due(std::uint64_t growth) const;
  void close(std::string path, std::uint64_t size);
  // Records are being written. Only this makes the ring older, so a hang or a pause does not cost
  // the time before it.
  void advance();

  // Gives whether the open segment may grow to this size.
  bool make_room(std::uint64_t open_size);
  // False if there is none.
  bool drop_oldest();

private:
  struct Segment {
    std::string path;
    std::uint64_t size;
    Clock::duration closed_at;
  };

  const Keep keep_;
  std::deque<Segment> closed_;
  std::uint64_t closed_size_ = 0;
  Clock::duration age_{};
  Clock::duration opened_at_{};  // Of the open segment.
  Clock::time_point last_records_ = Clock::now();
};

}  // namespace tracebay::capture
