// What is in flight in one process. Its texts are valid UTF-8, and its ages are in ns.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/trace/timeline/info.hpp"
#include "core/trace/timeline/kernel_kinds.hpp"

namespace tracebay::timeline {

struct OpenSpan {
  std::string name;
  std::int64_t age = 0;
};

struct ThreadStatus {
  std::uint32_t tid = 0;
  std::string name;
  std::vector<OpenSpan> ranges;  // And operators. The outermost first.
  std::optional<OpenSpan> call;
};

struct StreamStatus {
  std::string name;
  OpenSpan work;  // Its age is the time for which it has been the oldest.
};

struct ProcessStatus {
  enum class State : std::uint8_t {
    recording,
    paused,
    silent,  // It lives, but does not answer: it is stopped, or frozen.
    ended,
    dead,  // It ended without closing its capture.
  };

  Process process;
  State state = State::ended;
  std::int64_t last_seen = 0;  // Unix ns. The ages are those of this moment.
  std::optional<std::uint64_t> step;
  std::vector<ThreadStatus> threads;  // Those that have something open.
  std::vector<StreamStatus> streams;  // Likewise.
  std::uint32_t unseen_threads = 0;
  std::uint64_t dropped = 0;

  [[nodiscard]] bool lives() const { return state <= State::silent; }
};

// What has kept a process from going on.
struct Obstacle {
  // In order of how much each explains.
  enum class Kind : std::uint8_t { call, collective, work };

  Kind kind;
  OpenSpan span;
  std::string place;  // A stream, or a thread.

  // "saxpy has not finished on GPU 0, stream 7"
  [[nodiscard]] std::string text() const;
};

// Work, a vendor's call or a collective that has been open for this long. Other ranges are no
// obstacle: a server waits for its requests in one.
std::optional<Obstacle> find_obstacle(const ProcessStatus& status, std::int64_t min_age,
                                      const KernelKinds& kernel_kinds);

}  // namespace tracebay::timeline
