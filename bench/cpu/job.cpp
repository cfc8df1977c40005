// A program for `tracebay record` to trace. As it returns, it reports the time.
#include <poll.h>
#include <unistd.h>

#include <array>
#include <random>

#include "bench/cpu/session.hpp"

namespace tracebay::bench {
namespace {

// Three records each: a range, a call in it, and the call's kernel.
void launch_in_ranges(const char* backend, std::uint64_t count) {
  const auto launch = backend_function<void()>(backend, "bench_launch");
  for (std::uint64_t number = 0; number < count; ++number) {
    tracebay_range range{};
    check(tracebay_range_begin("layer", nullptr, 0, &range));
    launch();
    check(tracebay_range_end(range));
  }
}

void take_profiles(const char* backend, std::uint64_t count, int profiles, const char* trace) {
  for (int number = 1; number <= profiles; ++number) {
    // A session reaches 1 ms beyond its edges.
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
    const tracebay_session session = start_session(nullptr, nullptr);
    launch_in_ranges(backend, count);
    const double start = now();
    check(tracebay_session_stop(session));
    check(tracebay_session_export(session, trace));
    check(tracebay_session_destroy(session));
    report(std::to_string(number).c_str(), now() - start);
  }
}

// Fills a ring of this many bytes with what cannot be packed. Then it launches, less busily, until
// its input ends.
void serve(const char* backend, std::uint64_t bytes) {
  std::mt19937_64 random(bytes);
  std::array<tracebay_value, 128> noise{};
  const tracebay_array array{TRACEBAY_TYPE_UINT, noise.size(), noise.data()};
  const tracebay_arg arg{"noise", TRACEBAY_TYPE_ARRAY, 0, {.array = &array}};
  for (std::uint64_t count = 0; count * sizeof noise < bytes * 11 / 10; ++count) {
    for (tracebay_value& value : noise) {
      value.u = random();
    }
    check(tracebay_instant("filler", &arg, 1));
    if (count % 128 == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  report("full", 1);
  std::fflush(stdout);
  double longest = 0;
  for (pollfd input{STDIN_FILENO, POLLIN, 0}; poll(&input, 1, 1) == 0;) {
    for (int launch = 0; launch < 100; ++launch) {
      const double start = now();
      launch_in_ranges(backend, 1);
      longest = std::max(longest, now() - start);
    }
  }
  report("longest", longest);
}

}  // namespace
}  // namespace tracebay::bench

int main(int argc, char** argv) {
  using namespace tracebay::bench;
  const std::string_view work = argc > 2 ? argv[2] : "";
  if (work == "kernels" && argc == 4) {
    backend_function<void(std::uint64_t)>(argv[1], "bench_deliver")(std::stoull(argv[3]));
  } else if (work == "launches" && argc == 4) {
    launch_in_ranges(argv[1], std::stoull(argv[3]));
  } else if (work == "profiles" && argc == 6) {
    take_profiles(argv[1], std::stoull(argv[3]), std::stoi(argv[4]), argv[5]);
  } else if (work == "serve" && argc == 4) {
    serve(argv[1], std::stoull(argv[3]));
  } else {
    fail(
        "usage: job BACKEND_FILE (kernels COUNT | launches COUNT | serve BYTES | "
        "profiles COUNT PROFILES JSON)");
  }
  report("returned", now());
}
