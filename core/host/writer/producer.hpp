// A thread's side of a capture.
//
// Between its turns a thread parks its chunk in a slot. During a ReclaimFence the writer may take
// any parked chunk, so an idle thread hoards nothing, and the thread never waits for a lock: it
// then swaps the slot for a marker. To stop, the owner withdraws the capture and waits for each
// turn to end. After that nobody else touches it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

#include "core/host/writer/chunk.hpp"
#include "core/host/writer/foreign_ends.hpp"
#include "core/host/writer/open_spans.hpp"
#include "core/host/writer/reclaim_fence.hpp"

namespace tracebay::capture {

class Capture;

// Never freed: one whose thread has ended goes to the next new thread.
struct alignas(64) Producer {
  static Chunk* marker() { return reinterpret_cast<Chunk*>(alignof(Chunk)); }

  // Null if there is no memory for one.
  static Producer* of_this_thread() noexcept {
    return current != nullptr ? current : adopt_this_thread();
  }
  // Never allocates, as a thread's first use of `current` may.
  static bool this_thread_is_writing();

  static void for_each(const std::function<void(Producer&)>& visit);
  static void forget_all_after_fork();

  // The chunk if it is parked, null if there is none, or the marker if the thread has its turn.
  Chunk* take_parked(const ReclaimFence& fence);

  std::atomic<bool> busy{false};
  std::atomic<Chunk*> parked{nullptr};
  // Set while the thread is inside a backend's correlation hook, which may emit in turn.
  std::atomic<bool> in_hook{false};

  // For whoever has the turn, or has withdrawn the capture:
  Chunk* chunk = nullptr;
  std::uint64_t capture_serial = 0;  // The capture that the members below belong to.
  std::uint32_t thread = 0;
  std::optional<std::uint32_t> named_in;  // The segment that has its thread's name.
  std::uint64_t next_range_id = 0;
  std::uint64_t range_id_limit = 0;
  OpenSpans spans;

  ForeignEnds foreign_ends;
  std::uint32_t number = 0;  // From 1, and never changed.
  std::atomic<bool> adopted{true};
  Producer* next = nullptr;

private:
  static Producer* adopt_this_thread() noexcept;
  static void release(void* producer);

  static constinit inline thread_local Producer* current = nullptr;
};

}  // namespace tracebay::capture
