#include "core/support/standby.hpp"

#include <semaphore.h>

#include <atomic>
#include <ctime>
#include <memory>
#include <mutex>
#include <new>

#include "core/support/process.hpp"

namespace tracebay::standby {
namespace {

// Belongs to its thread, which frees it when it is woken without a task.
struct Post {
  Post() { sem_init(&wake, 0, 0); }

  sem_t wake{};
  void (*task)(void*) = nullptr;
  void* argument = nullptr;
  std::atomic<bool> done = false;
};

std::mutex need_mutex;
std::atomic<unsigned> needs{0};
std::atomic<Post*> idle_post{nullptr};
std::atomic<unsigned> signs_of_life{0};

// Exit keeps the thread for its later handlers.
std::atomic<bool> exit_is_waiting{false};
Post* exit_post = nullptr;

void serve(Post* post) {
  const std::unique_ptr<Post> owned(post);
  while (TEMP_FAILURE_RETRY(sem_wait(&post->wake)) == 0 && post->task != nullptr) {
    guarded_call([&] { post->task(post->argument); });
    post->done = true;
  }
}

Post* start_serving() {
  auto post = std::make_unique<Post>();
  return start_thread("tracebay-exit", [post = post.get()] { serve(post); }) ? post.release()
                                                                             : nullptr;
}

// Counted in short sleeps, so that a suspended process does not wake up to give up.
bool await(const Post& post) {
  constexpr timespec pause{0, 100'000};
  constexpr unsigned most_silent_pauses = 10'000;
  unsigned seen = signs_of_life;
  for (unsigned silent = 0; !post.done && silent < most_silent_pauses; ++silent) {
    nanosleep(&pause, nullptr);
    silent = std::exchange(seen, signs_of_life) == signs_of_life ? silent : 0;
  }
  return post.done;
}

}  // namespace

Need::Need() {
  const std::scoped_lock lock(need_mutex);
  if (needs == 0) {
    idle_post = start_serving();
  }
  ++needs;
}

Need::~Need() {
  const std::scoped_lock lock(need_mutex);
  if (Post* post = --needs == 0 ? idle_post.exchange(nullptr) : nullptr) {
    sem_post(&post->wake);
  }
}

bool is_needed() { return needs != 0; }

void run(void (*task)(void*), void* argument) {
  // It stays set if the thread is stuck, so that no later handler waits for it again.
  if (exit_is_waiting.exchange(true)) {
    return;
  }
  exit_post = exit_post != nullptr ? exit_post : idle_post.exchange(nullptr);
  exit_post = exit_post != nullptr ? exit_post : start_serving();
  if (exit_post == nullptr) {
    task(argument);
  } else {
    exit_post->task = task;
    exit_post->argument = argument;
    exit_post->done = false;
    sem_post(&exit_post->wake);
  }
  exit_is_waiting = exit_post != nullptr && !await(*exit_post);
}

void show_life() { ++signs_of_life; }

void forget_after_fork() {
  new (&need_mutex) std::mutex;
  needs = 0;
  keep_for_ever(idle_post.exchange(nullptr));
  exit_post = nullptr;
  exit_is_waiting = false;
}

}  // namespace tracebay::standby
