// Tells the host what the device has not finished, and tells the user of a fault on the device.
#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <tracebay/sdk/flight.hpp>
#include <tracebay/sdk/sink.hpp>
#include <vector>

#include "api_calls.hpp"
#include "buffers.hpp"
#include "correlations.hpp"

namespace tracebay::cuda {

// Callbacks can come late, so it is never destroyed. Any thread may call it.
class FlightWatch {
public:
  FlightWatch(const Cupti& cupti, Buffers& buffers, Correlations& correlations)
      : cupti_(cupti), buffers_(buffers), correlations_(correlations) {}

  // `from_the_start`: the program has yet to run its kernels for the first time.
  void open(const sdk::Sink& sink, const sdk::Flight& flight, bool from_the_start);
  // What was shown last stays.
  void close();
  void show_nothing();

  // After a flush: shows each device's oldest unfinished work. Gives all unfinished work.
  std::vector<UnfinishedWork> look(Buffers::Look which);

  void before_call(const ApiCall& call, const CUpti_CallbackData& data);
  void after_call(const ApiCall& call, const CUpti_CallbackData& data);

  // Then nothing more will finish.
  [[nodiscard]] bool has_seen_fault() const { return has_seen_fault_; }

private:
  struct Session {
    sdk::Sink sink;
    sdk::Flight flight;
  };

  bool is_first_launch_of(const char* symbol);
  void show(const std::vector<UnfinishedWork>& work);
  void report_fault(const char* error);

  const Cupti& cupti_;
  Buffers& buffers_;
  Correlations& correlations_;
  const pid_t process_ = getpid();  // A forked child must not take our locks.
  std::atomic<bool> expects_new_kernels_{false};
  std::array<std::atomic<const char*>, 1024> symbols_{};
  std::atomic<std::size_t> symbol_count_{0};
  std::atomic<std::uint32_t> flushed_for_{0};  // A call's correlation id, as are the next.
  std::atomic<std::uint32_t> last_good_wait_{0};
  std::atomic<bool> has_seen_fault_{false};

  std::mutex mutex_;
  std::optional<Session> session_;
  std::set<tracebay_id> shown_;
  std::uint64_t suspects_from_ = 0;
};

}  // namespace tracebay::cuda
