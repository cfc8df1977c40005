#include "core/host/writer/producer.hpp"

#include <pthread.h>

#include <new>
#include <utility>

#include "core/host/writer/write_turn.hpp"
#include "core/support/process.hpp"

namespace tracebay::capture {
namespace {

std::atomic<Producer*> first_producer{nullptr};

// A key, not a thread_local destructor: those take the loader's lock, and run before exit handlers
// that still emit.
pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
pthread_key_t exit_key;
std::atomic<bool> has_exit_key = false;

}  // namespace

Producer* Producer::adopt_this_thread() noexcept {
  const Unobtrusive manners;
  Producer* producer = first_producer;
  while (producer != nullptr && (producer->adopted || producer->adopted.exchange(true))) {
    producer = producer->next;
  }
  if (producer == nullptr) {
    producer = new (std::nothrow) Producer;
    if (producer == nullptr) {
      return nullptr;
    }
    producer->next = first_producer;
    do {
      producer->number = producer->next != nullptr ? producer->next->number + 1 : 1;
    } while (!first_producer.compare_exchange_weak(producer->next, producer));
  }
  pthread_once(&exit_key_once, [] { has_exit_key = pthread_key_create(&exit_key, release) == 0; });
  if (has_exit_key) {
    pthread_setspecific(exit_key, producer);
  }
  current = producer;
  return producer;
}

void Producer::release(void* /*producer*/) {
  if (current == nullptr) {
    return;
  }
  guarded_call([] {
    if (WriteTurn turn; turn) {
      turn.capture().retire(turn.producer(), ticks());
    }
  });
  std::exchange(current, nullptr)->adopted = false;
}

bool Producer::this_thread_is_writing() {
  const auto* own = static_cast<Producer*>(has_exit_key ? pthread_getspecific(exit_key) : nullptr);
  return own != nullptr && own->busy;
}

void Producer::for_each(const std::function<void(Producer&)>& visit) {
  for (Producer* producer = first_producer; producer != nullptr; producer = producer->next) {
    visit(*producer);
  }
}

void Producer::forget_all_after_fork() {
  ReclaimFence::forget_after_fork();
  keep_for_ever(first_producer.exchange(nullptr));
  current = nullptr;
}

Chunk* Producer::take_parked(const ReclaimFence& /*fence*/) {
  Chunk* seen = busy ? marker() : parked.load();
  while (seen != nullptr && seen != marker() && !parked.compare_exchange_weak(seen, nullptr)) {
  }
  return seen;
}

}  // namespace tracebay::capture
