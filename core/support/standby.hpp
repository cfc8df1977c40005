// A thread that stands by to end the recording for a thread that calls exit. That one may be in a
// signal handler that interrupted malloc, so it must not allocate, lock or start a thread.
#pragma once

namespace tracebay::standby {

// The thread lives while any of these does.
class Need {
public:
  Need();
  ~Need();
  Need(const Need&) = delete;
  Need& operator=(const Need&) = delete;
};

[[nodiscard]] bool is_needed();

// Has the thread run `task`, and waits for as long as that shows signs of life. Without a need,
// it starts a thread, which allocates.
void run(void (*task)(void*), void* argument);

// A wait with a limit of its own calls this at least ten times a second.
void show_life();

void forget_after_fork();

}  // namespace tracebay::standby
