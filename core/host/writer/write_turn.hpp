// The calling thread's turn to write into the active capture. producer.hpp explains the protocol.
#pragma once

#include "core/host/writer/capture.hpp"
#include "core/host/writer/producer.hpp"

namespace tracebay::capture {

class WriteTurn {
public:
  [[gnu::always_inline]] WriteTurn() noexcept {
    if (Capture::active.load(std::memory_order_relaxed) == nullptr) {
      return;
    }
    Producer* producer = Producer::of_this_thread();
    if (producer == nullptr) [[unlikely]] {
      return;
    }
    if (producer->busy.load(std::memory_order_relaxed)) [[unlikely]] {
      // A backend's hook shares the turn that called it. A signal handler is refused.
      if (producer->in_hook) {
        producer_ = producer;
        capture_ = Capture::active;
        shared_ = true;
      }
      return;
    }
    producer->busy.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    Chunk* parked = ReclaimFence::under_way() ? producer->parked.exchange(Producer::marker())
                                              : producer->parked.load(std::memory_order_relaxed);
    capture_ = Capture::active;
    if (capture_ == nullptr) [[unlikely]] {
      end_turn(*producer, parked);
      return;
    }
    producer_ = producer;
    producer->chunk = parked;
    if (producer->capture_serial != capture_->serial()) [[unlikely]] {
      capture_->enrol(*producer);
    }
  }

  ~WriteTurn() {
    if (producer_ != nullptr && !shared_) {
      end_turn(*producer_, producer_->chunk);
    }
  }

  WriteTurn(const WriteTurn&) = delete;
  WriteTurn& operator=(const WriteTurn&) = delete;

  explicit operator bool() const { return capture_ != nullptr; }
  [[nodiscard]] Capture& capture() const { return *capture_; }
  [[nodiscard]] Producer& producer() const { return *producer_; }

private:
  static void end_turn(Producer& producer, Chunk* parked) {
    producer.parked.store(parked, std::memory_order_release);
    producer.busy.store(false, std::memory_order_release);
  }

  Producer* producer_ = nullptr;
  Capture* capture_ = nullptr;
  bool shared_ = false;
};

}  // namespace tracebay::capture
