// What runs inside the interpreter: a callback of the garbage collector, and one for its exit.
#pragma once

#include <atomic>
#include <tracebay/sdk/context.hpp>
#include <tracebay/sdk/python.hpp>

namespace tracebay::python {

struct PauseRecorder {
  explicit PauseRecorder(const sdk::Sink& own_sink);

  sdk::Sink sink;
  tracebay_id schema;
  tracebay_id name;
  std::uint64_t started_at;
};

inline constinit sdk::CurrentSession<PauseRecorder> current_pauses;

// While it lives and is true, the interpreter does not free other threads' frames.
class FramesAlive {
public:
  FramesAlive();
  ~FramesAlive();
  FramesAlive(const FramesAlive&) = delete;
  FramesAlive& operator=(const FramesAlive&) = delete;

  explicit operator bool() const;

  static void forget_after_fork();
};

// False if the process has no Python.
bool find_interpreter();
// Needs no GIL, takes no lock of the loader's, and can be repeated.
void install_hooks_soon();

}  // namespace tracebay::python
