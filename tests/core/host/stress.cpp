// Drives the host from native threads: `stress MODE NUMBER`; the puppet plugin must be selected.
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <tracebay/tracebay.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

using std::chrono::milliseconds;

void (*burst)(std::uint64_t stream, std::uint64_t first, std::uint64_t count);

void must(tracebay_status status) {
  if (status != TRACEBAY_OK) {
    std::fprintf(stderr, "%s\n", tracebay_last_error());
    std::abort();
  }
}

void annotate(std::uint64_t number) {
  const tracebay_arg arg{"n", TRACEBAY_TYPE_UINT, 0, {.u = number}};
  tracebay_range range = 0;
  must(tracebay_range_begin("work", &arg, 1, &range));
  must(tracebay_range_end(range));
}

template <typename Body>
std::vector<std::jthread> on_threads(std::uint64_t count, Body body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (std::uint64_t index = 0; index < count; ++index) {
    threads.emplace_back(body, index);
  }
  return threads;
}

long entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

void print_resources() {
  std::this_thread::sleep_for(milliseconds(200));  // Finished threads take a moment to go.
  std::FILE* maps = std::fopen("/proc/self/maps", "re");
  long mappings = 0;
  for (int letter = 0; (letter = std::fgetc(maps)) != EOF;) {
    mappings += letter == '\n' ? 1 : 0;
  }
  std::fclose(maps);
  std::printf("%zu %ld %ld %ld\n", mallinfo2().uordblks, mappings, entries_in("/proc/self/fd"),
              entries_in("/proc/self/task"));
}

// Runs `body` many times, and prints the resources in use after a warm-up and at the end.
template <typename Body>
void repeat_and_measure(std::uint64_t count, Body body) {
  for (std::uint64_t index = 0; index < count; ++index) {
    body(index);
    if (index == count / 20 || index + 1 == count) {
      print_resources();
    }
  }
}

template <typename Body>
void in_session(Body body) {
  tracebay_session session = 0;
  must(tracebay_session_create(nullptr, &session));
  must(tracebay_session_start(session));
  body();
  must(tracebay_session_stop(session));
  must(tracebay_session_destroy(session));
}

// Each thread notes in a shared file how many of its emits have returned.
void emit_until_killed(std::uint64_t microseconds) {
  constexpr std::size_t thread_count = 3;
  const int file = open("returned", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  must(ftruncate(file, thread_count * 8));
  auto* returned = static_cast<std::atomic<std::uint64_t>*>(
      mmap(nullptr, thread_count * 8, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  const auto threads = on_threads(thread_count, [&](std::uint64_t index) {
    for (std::uint64_t number = 0; number < 20'000; returned[index] = ++number) {
      index == 0 ? annotate(number) : burst(index, number, 1);
    }
  });
  while (returned[0] + returned[1] + returned[2] == 0) {
    std::this_thread::yield();
  }
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
  raise(SIGKILL);
}

// The threads emit before, during and after each session.
void restart_under_fire(std::uint64_t sessions) {
  std::atomic<bool> done = false;
  const auto threads = on_threads(4, [&](std::uint64_t index) {
    for (std::uint64_t number = 0; !done; ++number) {
      must(tracebay_correlation_push(number + 1));
      index % 2 == 0 ? annotate(number) : burst(index, number, 1);
      must(tracebay_correlation_pop());
      std::this_thread::yield();
    }
  });
  for (std::uint64_t index = 0; index < sessions; ++index) {
    in_session([] { std::this_thread::sleep_for(milliseconds(2)); });
  }
  done = true;
}

void fork_under_fire(std::uint64_t forks) {
  std::atomic<bool> done = false;
  const auto threads = on_threads(2, [&](std::uint64_t index) {
    for (std::uint64_t number = 0; !done; ++number) {
      burst(index + 1 + (number % 2 * 2), number, 1);  // A new stream makes it declare again.
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  });
  for (std::uint64_t index = 0; index < forks; ++index) {
    if (fork() == 0) {
      alarm(60);
      must(tracebay_instant("in child", nullptr, 0));
      std::exit(0);
    }
    int ending = 0;
    wait(&ending);
    must(ending);
  }
  done = true;
}

void cancel_emitting_threads(std::uint64_t count) {
  for (std::uint64_t index = 0; index < count; ++index) {
    pthread_t thread{};
    const auto body = [](void*) -> void* {
      for (std::uint64_t number = 0;; ++number) {
        annotate(number);
        if (number % 10'000 == 9'999) {
          pthread_testcancel();
        }
      }
    };
    pthread_create(&thread, nullptr, body, nullptr);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
  }
}

void exit_from_signal_handler(std::uint64_t microseconds) {
  annotate(0);
  std::signal(SIGALRM, [](int) { std::exit(7); });  // NOLINT: unsafe, and common.
  ualarm(static_cast<useconds_t>(microseconds), 0);
  for (std::uint64_t number = 1;; ++number) {
    annotate(number);
  }
}

void leave_main_thread(std::uint64_t count) {
  burst(1, 0, count);
  std::thread([count] {
    std::this_thread::sleep_for(milliseconds(100));
    burst(1, count, count);
  }).detach();
  pthread_exit(nullptr);
}

const std::map<std::string, void (*)(std::uint64_t)> modes{
    {"threads",
     [](std::uint64_t count) {
       on_threads(count, [](std::uint64_t index) {
         burst(index + 1, 0, 500);
         std::this_thread::sleep_for(milliseconds(20));
         for (std::uint64_t number = 0; number < 100; ++number) {
           annotate(number);
         }
       });
     }},
    {"cycles",
     [](std::uint64_t count) {
       repeat_and_measure(count, [](std::uint64_t index) {
         in_session([&] {
           annotate(index);
           burst(1, index, 1);
         });
       });
     }},
    {"short_threads",
     [](std::uint64_t count) {
       burst(1, 0, 20'000);  // So that the pool has grown to its budget.
       repeat_and_measure(count, [](std::uint64_t index) { std::thread(annotate, index).join(); });
     }},
    {"exit_in_thread",
     [](std::uint64_t count) {
       std::thread([count] {
         burst(1, 0, count);
         std::exit(5);
       }).join();
     }},
    {"exit_handler",
     [](std::uint64_t count) {
       static std::uint64_t late_count = count;
       std::atexit([] { burst(1, 0, late_count); });
     }},
    {"killed", emit_until_killed},
    {"restart", restart_under_fire},
    {"fork", fork_under_fire},
    {"cancel", cancel_emitting_threads},
    {"exit_in_signal", exit_from_signal_handler},
    {"pthread_exit", leave_main_thread},
};

}  // namespace

int main(int argc, char** argv) {
  const char* folder = std::getenv("PUPPET_FOLDER");
  void* puppet =
      folder != nullptr ? dlopen((std::string(folder) + "/puppet.so").c_str(), RTLD_NOW) : nullptr;
  if (argc != 3 || puppet == nullptr) {
    return 2;
  }
  burst = reinterpret_cast<decltype(burst)>(dlsym(puppet, "puppet_burst"));
  modes.at(argv[1])(std::stoull(argv[2]));
  return 0;
}
