// Holds each enqueued command's event until the command has run, and then records it.
//
// Finished commands are found by asking: after the program has waited, every so many commands, and
// at each flush. Event callbacks would not do, since clFinish may return before they have run.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tracebay/sdk/flight.hpp>
#include <tracebay/sdk/sink.hpp>
#include <utility>

#include "records.hpp"

namespace tracebay::opencl {

// What an enqueue call asked the device to do.
struct Work {
  enum class Mapping { none, opens_for_reading, opens_for_writing, closes };

  std::string name;
  Extent extent;
  bool blocking = false;
  Mapping mapping = Mapping::none;
  const void* mapped_address = nullptr;
};

// Owns one reference to an event.
struct ReleaseEvent {
  void operator()(cl_event event) const { next.clReleaseEvent(event); }
};
using Event = std::unique_ptr<_cl_event, ReleaseEvent>;

// No OpenCL call is made under its lock: drivers run the program's callbacks under theirs.
class Recorder {
public:
  // A session, as a hook saw it before its call. If it has ended since, nothing is recorded.
  using Ticket = std::uint64_t;

  // Called by the host.
  void arm(const sdk::Sink& sink, const sdk::Flight& flight);
  void set_paused(bool paused);
  void flush();
  void settle(const tracebay_settle_request& request);
  void stop();  // Makes no OpenCL call.

  // Called by the loader. Records what has finished; the host's calls reach OpenCL no more.
  void leave_chain();

  // Called by hooks. attach tells an armed session that OpenCL is in use.
  void attach();
  [[nodiscard]] Ticket ticket() const { return ticket_.load(std::memory_order_acquire); }
  [[nodiscard]] bool wants(std::uint32_t kind) const {
    return (kinds_ & TRACEBAY_KIND_BIT(kind)) != 0;
  }
  [[nodiscard]] const sdk::Flight& flight() const { return flight_.load()->flight; }
  void add_call(Ticket ticket, const Call& call);
  void add_command(Ticket ticket, const Call& call, cl_command_queue queue, std::uint32_t kind,
                   Work work, Event event);
  void report_loss(const char* reason);
  // Records what a wait may have finished.
  void collect();
  // Lets go of the events that were unfinished at stop.
  void release_abandoned();
  [[nodiscard]] bool holds(cl_event event);

private:
  struct Pending {
    Event event;
    bool out_of_order;
    Command command;
    std::string name;
  };
  // By queue, then in order of arrival. Shared, so that one can be examined outside the lock.
  using Key = std::pair<std::uintptr_t, std::uint64_t>;
  using PendingCommands = std::map<Key, std::shared_ptr<Pending>>;

  enum class Depth { oldest, all };

  struct Mapped {
    std::optional<std::uint64_t> bytes;
    bool writable;
  };

  // Hooks may use one at any time, so none is ever freed.
  struct KeptFlight {
    sdk::Flight flight;
    const KeptFlight* earlier = nullptr;
  };

  template <typename Body>
  void if_in_chain(Body body);
  void follow_mapping(Work& work);
  void show_oldest(const Key& key, tracebay_id track) const;
  void collect(Depth depth);
  void submit_pending();
  bool has_pending(std::uint64_t up_to_correlation);
  std::shared_ptr<Pending> pending_after(Key& position);
  bool record_if_finished(const Key& key, const Pending& pending);
  void wait_for_room(cl_command_queue queue);

  std::atomic<const KeptFlight*> flight_{nullptr};  // There is one once there is a ticket.
  std::atomic<Ticket> ticket_{0};
  std::atomic<std::uint64_t> kinds_{0};
  std::atomic<std::uint64_t> last_correlation_{0};
  std::atomic<std::size_t> pending_count_{0};
  std::atomic<bool> device_is_stalled_{false};
  std::atomic<bool> has_abandoned_{false};
  std::atomic<bool> is_exiting_{false};
  std::atomic<bool> has_left_chain_{false};
  std::atomic<bool> host_is_in_chain_{false};

  std::mutex mutex_;
  Ticket last_ticket_ = 0;
  bool has_named_failure_ = false;
  std::uint64_t command_count_ = 0;
  std::optional<sdk::Sink> sink_;
  std::optional<Records> records_;
  PendingCommands pending_;
  PendingCommands abandoned_;
  std::multimap<const void*, Mapped> mappings_;
};

// The process's recorder, which is never destroyed.
Recorder& recorder();

// For a forked child: leaves the parent's recorder, whose lock may be held, for an idle one.
void replace_recorder();

}  // namespace tracebay::opencl
