// CUPTI's callbacks, and the moments at which CUPTI can leave the process.
//
// Tracing that is only switched off still slows every launch. But cuptiFinalize frees what other
// threads use: one that is inside a CUDA call, or launches a graph meanwhile, then corrupts the
// heap or faults on the device. Holding such a thread back in a callback does not save it. So CUPTI
// is finalised only if one thread alone uses CUDA, and that thread waits for us, or does it itself
// as a wait of the runtime API returns. The device must be idle too, since cuptiFinalize waits for
// it.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <vector>

#include "call_recorder.hpp"
#include "callers.hpp"
#include "client.hpp"
#include "flight_watch.hpp"
#include "graph_origins.hpp"

namespace tracebay::cuda {

// CUPTI calls back into it at any time, so it is never destroyed.
class Attachment {
public:
  Attachment(const Cupti& cupti, Client& client, CallRecorder& calls, GraphOrigins& origins,
             FlightWatch& flight)
      : cupti_(cupti), client_(client), calls_(calls), origins_(origins), flight_(flight) {}

  // `from_the_start`: the program has made no CUDA call yet. Throws if CUPTI has another client.
  void attach(bool from_the_start, bool prefers_sharing);
  // Takes these functions' callbacks, in place of the earlier ones.
  void watch(std::vector<CallRecorder::Function> functions);

  // Why no other thread can be trusted to stay out of CUDA while `thread` finalises or waits; or
  // null.
  const char* hazard_beside(pid_t thread);
  // Whether one thread alone uses CUDA, and could finalise.
  bool has_sole_caller();
  // Has that thread call `finish` as each of its waits returns, until that gives true or the time
  // is up.
  void finish_at_a_wait(std::uint64_t timeout_ns, const std::function<bool()>& finish);

  // From now on CUDA is being torn down, and CUPTI must stay.
  void note_exit() { exiting_ = true; }

  // Whether CUPTI has given up since attach, and detached itself.
  [[nodiscard]] bool has_failed() const { return failed_; }

private:
  enum class Phase { attached, offered, finishing, finished };

  static void on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data);
  void on_call(CallRecorder::Function function, const CUpti_CallbackData& data);

  const Cupti& cupti_;
  Client& client_;
  CallRecorder& calls_;
  GraphOrigins& origins_;
  FlightWatch& flight_;
  Callers callers_;
  std::vector<CallRecorder::Function> watched_;
  const std::function<bool()>* finish_ = nullptr;
  std::atomic<Phase> phase_{Phase::attached};
  bool knows_every_caller_ = false;
  std::atomic<bool> saw_graphs_{false};
  std::atomic<bool> exiting_{false};
  std::atomic<bool> failed_{false};
};

}  // namespace tracebay::cuda
