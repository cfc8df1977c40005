#include "subscription.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <tracebay/sdk/guard.hpp>
#include <utility>

#include "buffers.hpp"
#include "layout.hpp"
#include "walker.hpp"

namespace tracebay::aiu {
namespace {

struct Decoder {
  Decoder(const Library& library, const sdk::Context& sink, const Selection& selection,
          IdStamp stamp)
      : walker(library), emitter(sink, selection, stamp) {}

  Walker walker;
  Emitter emitter;
};

// The callbacks carry no pointer and cannot be unregistered, so this is never destroyed.
struct Receiver {
  Buffers buffers;
  // The library's table of walks is process-wide, so one thread walks at a time.
  std::mutex decoding;
  std::unique_ptr<Decoder> decoder;
};

std::atomic<Receiver*> receiver = nullptr;

void decode(std::span<std::uint8_t> records, Buffers& buffers, Decoder& decoder) {
  const sdk::Sink& sink = decoder.emitter.sink();
  switch (buffers.origin(records.data())) {
    case Buffers::Origin::foreign:
      sink.warn(
          "libaiupti delivered a buffer of another profiler. It serves one at a time, so records "
          "may be missing from both");
      return;
    case Buffers::Origin::overflow:
      sink.report_loss("libaiupti held every buffer (estimated count)",
                       decoder.walker.records_in(std::min(records.size(), Buffers::capacity)));
      return;
    case Buffers::Origin::lent:
      break;
  }
  const std::size_t unread = records.size() > Buffers::capacity
                                 ? Buffers::capacity
                                 : decoder.walker.walk(records, decoder.emitter);
  decoder.emitter.flush();
  if (unread != 0) {
    buffers.move_addresses();
    sink.report_loss("corrupt buffer (estimated count)", decoder.walker.records_in(unread));
  }
}

void request_buffer(std::uint8_t** buffer, std::size_t* capacity, std::size_t* record_limit) {
  *buffer = receiver.load()->buffers.lend();
  *capacity = Buffers::capacity;
  *record_limit = 0;
}

void complete_buffer(std::uint8_t* buffer, std::size_t /*capacity*/, std::size_t valid) {
  Receiver& state = *receiver.load();
  const std::scoped_lock lock(state.decoding);
  if (state.decoder != nullptr && valid != 0) {
    const tracebay_status status =
        sdk::guard(nullptr, [&] { decode({buffer, valid}, state.buffers, *state.decoder); });
    if (status != TRACEBAY_OK) {
      state.buffers.move_addresses();
      state.decoder->emitter.sink().report_loss("no memory to decode a buffer");
    }
  }
  state.buffers.take_back(buffer);
}

void set_decoder(std::unique_ptr<Decoder> decoder) {
  Receiver& state = *receiver.load();
  const std::scoped_lock lock(state.decoding);
  state.decoder = std::move(decoder);
}

}  // namespace

Subscription::Subscription(Library library, const sdk::Context& sink, const Selection& selection,
                           IdStamp stamp)
    : library_(std::move(library)), sink_(sink) {
  const bool is_first = receiver.load() == nullptr;
  if (is_first) {
    receiver = new Receiver;
  }
  const std::vector<int> kinds = layout::kinds(selection);
  enabled_.reserve(kinds.size());
  auto decoder = std::make_unique<Decoder>(library_, sink, selection, stamp);

  // Again for each session, since another profiler may have taken over in between.
  check(library_.register_callbacks(request_buffer, complete_buffer),
        "aiuptiActivityRegisterCallbacks");
  if (!is_first) {
    library_.flush_all();  // Discards what arrived after the last session.
  }
  newly_dropped();  // Those are not this session's.

  set_decoder(std::move(decoder));
  for (const int kind : kinds) {
    if (const int result = library_.enable(kind); result != 0) {
      disable_kinds();
      set_decoder(nullptr);
      check(result, "aiuptiActivityEnable(" + std::to_string(kind) + ")");
    }
    enabled_.push_back(kind);
  }
}

void Subscription::flush() {
  const int result = library_.flush_all();
  if (const std::size_t count = newly_dropped()) {
    sink_.report_loss("dropped by libaiupti", count);
  }
  check(result, "aiuptiFlushAllActivities");
}

// Only the SDK's build sees launches, and so knows what to wait for.
void Subscription::settle(const tracebay_settle_request& request) {
  flush();
  Receiver& state = *receiver.load();
  std::unique_lock lock(state.decoding);
  Emitter& emitter = state.decoder->emitter;
  if (sdk::is_for_stop(request)) {
    emitter.ignore_further_launches();
  }
  const std::uint64_t newest = emitter.awaited().latest_id();
  lock.unlock();
  sdk::poll_for(request.timeout_ns, [&] {
    return emitter.awaited().has_finished(newest) || library_.flush_all() != 0;
  });
}

void Subscription::close() {
  // A flush may deliver nothing once its kinds are off, so the first one comes before.
  const int flushed = library_.flush_all();
  const int disabled = disable_kinds();
  // The second is for what arrived in between, and may be refused.
  sdk::guard(nullptr, [&] { flush(); });
  set_decoder(nullptr);
  check(flushed, "aiuptiFlushAllActivities");
  check(disabled, "aiuptiActivityDisable");
}

void Subscription::forget_in_child() {
  // Keeps the parent's state reachable, for leak checkers.
  [[maybe_unused]] static Receiver* volatile inherited = nullptr;
  if (receiver.load() != nullptr) {
    inherited = receiver.exchange(new Receiver);
  }
}

int Subscription::disable_kinds() {
  int first_failure = 0;
  for (const int kind : std::exchange(enabled_, {})) {
    const int result = library_.disable(kind);
    first_failure = first_failure != 0 ? first_failure : result;
  }
  return first_failure;
}

// Whether reading the count resets it is not documented. Reading it twice tells.
std::size_t Subscription::newly_dropped() {
  std::size_t first = 0;
  std::size_t second = 0;
  if (library_.dropped_records(&first) != 0 || library_.dropped_records(&second) != 0) {
    sink_.warn("libaiupti does not tell how many records it dropped");
    return 0;
  }
  reading_resets_dropped_ = reading_resets_dropped_ || second < first;
  if (reading_resets_dropped_) {
    return first + second;
  }
  const std::size_t before = std::exchange(dropped_so_far_, second);
  return second >= before ? second - before : second;
}

}  // namespace tracebay::aiu
