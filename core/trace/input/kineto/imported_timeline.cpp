#include "core/trace/input/kineto/imported_timeline.hpp"

#include <algorithm>
#include <charconv>

namespace tracebay::import {
namespace {

using timeline::Arg;
using timeline::Event;

// Our own exports write these members of an event as arguments. Returns whether `arg` was one.
bool restore_member(const Arg& arg, Event& event) {
  const bool natural = arg.type == timeline::Type::unsigned_integer ||
                       (arg.type == timeline::Type::integer && arg.value.i >= 0);
  if (natural && arg.key == "operator id") {
    event.operator_id = arg.value.u;
  } else if (natural && arg.key == "vendor correlation") {
    event.vendor_correlation = arg.value.u;
  } else if (natural && arg.key == "vendor device" && arg.value.i >= 0) {
    event.vendor_device = arg.value.i;
  } else if (arg.key == "queue handle" && arg.length > 2 && arg.text().starts_with("0x")) {
    std::from_chars(arg.text().begin() + 2, arg.text().end(), event.queue_handle, 16);
    return event.queue_handle != 0;
  } else {
    return false;
  }
  return true;
}

class ImportedTimeline : public timeline::Timeline {
public:
  ImportedTimeline(ImportedParts parts, EventStore store)
      : parts_(std::move(parts)), store_(std::move(store)) {}

  [[nodiscard]] const timeline::Info& info() const override { return parts_.info; }
  timeline::Symbols& symbols() override { return *parts_.storage.symbols; }

  void rewind() override {
    next_block_ = 0;
    next_event_ = 0;
  }

  bool next(timeline::Batch& batch) override {
    batch.clear();
    if (next_block_ == store_.block_count()) {
      parts_.links.shrink();
      parts_.moves.shrink();
      return false;
    }
    if (next_block_ == 0) {
      parts_.links.rewind();
      parts_.moves.rewind();
    }
    store_.read_block(next_block_++, batch, [&](const StoredEvent& stored, std::span<Arg> args) {
      fill(batch.events.emplace_back(), stored, args);
      ++next_event_;
    });
    batch.progress = static_cast<double>(next_block_) / static_cast<double>(store_.block_count());
    return true;
  }

private:
  void fill(Event& event, const StoredEvent& stored, std::span<Arg> args) {
    const Placement& placement = parts_.placements[stored.row];
    event.kind = stored.kind;
    event.shape = stored.shape;
    event.source = placement.source;
    event.category = stored.category;
    event.name = stored.name;
    event.start = parts_.base_time + stored.start;
    event.end = parts_.base_time + stored.end;
    event.pid = placement.pid;
    event.tid = placement.tid;
    event.thread = placement.thread;
    event.device = placement.device;
    event.stream = stored.stream >= 0 ? stored.stream : placement.stream;
    event.correlation = stored.correlation;
    event.external_id = stored.external_id;
    if (event.kind == timeline::Kind::range && !event.on_device()) {
      event.range_id = range_id_of(next_event_);
    }
    if (event.shape != timeline::Shape::counter) {
      const auto restored = [&](const Arg& arg) { return restore_member(arg, event); };
      args = {args.begin(), std::remove_if(args.begin(), args.end(), restored)};
    }
    event.args = args;

    if (const Move* move = parts_.moves.peek(); move != nullptr && move->event == next_event_) {
      event.tid = move->tid;
      parts_.moves.pop();
    }

    if (const Link* link = parts_.links.peek(); link != nullptr && link->event == next_event_) {
      event.flow = link->flow;
      event.arrow = link->arrow;
      event.range_id = link->range_id;
      if (link->flow == timeline::Flow::start) {
        event.launches = link->work;
      } else {
        event.launched = parts_.base_time + link->launched;
      }
      parts_.links.pop();
    }
  }

  ImportedParts parts_;
  EventStore store_;
  std::size_t next_block_ = 0;
  std::uint64_t next_event_ = 0;
};

}  // namespace

std::unique_ptr<timeline::Timeline> imported_timeline(ImportedParts parts, EventStore store) {
  return std::make_unique<ImportedTimeline>(std::move(parts), std::move(store));
}

}  // namespace tracebay::import
