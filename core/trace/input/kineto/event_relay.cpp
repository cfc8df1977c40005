#include "core/trace/input/kineto/event_relay.hpp"

#include <span>
#include <utility>

namespace tracebay::import {
namespace {

// Each batch costs a thread's start, and two are in memory.
constexpr std::uint64_t batch_bytes = std::uint64_t{1} << 20;
constexpr std::size_t batch_members = 1 << 16;

}  // namespace

void EventRelay::add(JsonScanner& scanner) {
  if (filling_.count == filling_.events.size()) {
    filling_.events.emplace_back();
  }
  Parsed& parsed = filling_.events[filling_.count];
  parsed.offset = scanner.offset();
  const std::shared_ptr<const void>& text = scanner.read_event(parsed.event);
  if (filling_.texts.empty() || filling_.texts.back() != text) {
    filling_.texts.push_back(text);
  }
  ++filling_.count;
  filling_.members += 1 + parsed.event.members.size() + parsed.event.args.size();
  if (filling_.members >= batch_members ||
      scanner.offset() - filling_.events[0].offset >= batch_bytes) {
    await_taken();
    std::swap(filling_, passed_);
    taken_ = std::async([this] { take_all(passed_); });
  }
}

void EventRelay::finish() {
  await_taken();
  take_all(std::exchange(filling_, {}));
}

void EventRelay::take_all(const Batch& batch) const {
  for (const Parsed& parsed : std::span(batch.events).first(batch.count)) {
    take_(parsed.event, parsed.offset);
  }
}

void EventRelay::await_taken() {
  if (taken_.valid()) {
    // After a failure, no later event is taken.
    const std::size_t waiting = std::exchange(filling_.count, 0);
    taken_.get();
    filling_.count = waiting;
  }
  passed_.count = passed_.members = 0;
  passed_.texts.clear();
}

}  // namespace tracebay::import
