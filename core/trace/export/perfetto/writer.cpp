#include "core/trace/export/perfetto/writer.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

#include "core/support/text.hpp"
#include "core/trace/export/perfetto/event_encoder.hpp"
#include "core/trace/export/perfetto/tracks.hpp"
#include "core/trace/export/trace_properties.hpp"
#include "core/trace/timeline/byte_sorter.hpp"
#include "core/trace/timeline/counters.hpp"
#include "core/trace/timeline/time_order.hpp"

namespace tracebay::exporting {
namespace perfetto {
namespace {

using timeline::Arg;
using timeline::Event;
using timeline::Symbol;

constexpr std::uint32_t step_clock = first_private_clock;
constexpr std::uint64_t events_between_reports = 1U << 16;

// Events are encoded as they come, since their bytes are far cheaper to sort than they are.
class Writer {
public:
  Writer(const timeline::Info& info, PacketFile& file)
      : info_(info), file_(file), encoder_(file), tracks_(info, file) {
    Message<Defaults> defaults;
    defaults.number(Defaults::timestamp_clock_id, step_clock);
    file_.add(Message<Packet>()
                  .number(Packet::sequence_flags, state_cleared)
                  .message(Packet::defaults, defaults));
  }

  void add(const Event& event) {
    if (event.shape != timeline::Shape::counter) {
      const EventType type =
          event.shape == timeline::Shape::slice ? EventType::begin : EventType::instant;
      push({timeline::TimeOrder(event), tracks_.row_of(event), type}, EventEncoder::room_for(event),
           [&](char* out) { return encoder_.put(out, event); });
      return;
    }
    for (const Arg& arg : event.args) {
      if (const std::optional<double> value = timeline::series_value(arg)) {
        push({timeline::TimeOrder(event), tracks_.counter(event, arg.key.text()),
              EventType::counter},
             field_room,
             [&](char* out) { return put_fixed64(out, TrackEvent::double_counter_value, *value); });
      }
    }
  }

  void finish(const timeline::Progress& progress) {
    events_.finish();
    events_.rewind();
    begin_trace(
        std::min(info_.start, events_.peek() != nullptr ? events_.peek()->key.start : INT64_MAX));
    for (std::uint64_t done = 1; const auto* event = events_.peek(); events_.pop(), ++done) {
      const Key& key = event->key;
      close_slices(key.start);
      const std::uint32_t track =
          key.type == EventType::counter ? key.place : tracks_.place(key.place, key.start, key.end);
      emit(key.start, key.type, track, event->bytes());
      if (key.type == EventType::begin) {
        ends_.emplace(key.end, track);
      }
      if (done % events_between_reports == 0 && progress) {
        progress((1 + static_cast<double>(done) / static_cast<double>(count_)) / 2);
      }
    }
    close_slices(INT64_MAX);
  }

private:
  struct Key : timeline::TimeOrder {
    std::uint32_t place;  // A row, or a counter's track.
    EventType type;
  };
  using SliceEnd = std::pair<std::int64_t, std::uint32_t>;  // Its time and its track.

  template <typename Write>
  void push(const Key& key, std::size_t most, Write write) {
    events_.push(key, most, write);
    ++count_;
  }

  // Each time is the step from the one before.
  void emit(std::int64_t time, EventType type, std::uint32_t track, std::string_view fields) {
    file_.add(4 * field_room + fields.size(), [&](char* out) {
      out = put_number(out, Packet::timestamp,
                       static_cast<std::uint64_t>(time - std::exchange(time_, time)));
      return put_message(out, Packet::track_event, [&](char* at) {
        at = put_number(at, TrackEvent::type, static_cast<std::uint64_t>(type));
        return std::ranges::copy(fields, put_number(at, TrackEvent::track_uuid, track)).out;
      });
    });
  }

  void set_clock(std::int64_t time) {
    Message<ClockSnapshot> snapshot;
    snapshot.number(ClockSnapshot::primary_trace_clock, realtime_clock);
    for (const std::uint32_t id : {realtime_clock, step_clock}) {
      Message<Clock> clock;
      // Perfetto has no negative times, so all move.
      clock.number(Clock::id, id)
          .number(Clock::timestamp, std::max<std::int64_t>(time, 0))
          .number(Clock::is_incremental, id == step_clock);
      snapshot.message(ClockSnapshot::clocks, clock);
    }
    file_.add(Message<Packet>().message(Packet::clock_snapshot, snapshot));
    time_ = time;
  }

  // What a JSON trace has at its top level, and the warnings, as instants that cannot be missed.
  void begin_trace(std::int64_t start) {
    set_clock(start);
    const std::uint32_t track = tracks_.add_top_level("Tracebay");
    const auto announce = [&](const std::string& name, std::span<Arg> args) {
      const Event event{.category = Symbol("metadata"), .name = Symbol(name), .args = args};
      std::string fields(EventEncoder::room_for(event), '\0');
      emit(start, EventType::instant, track, {fields.data(), encoder_.put(fields.data(), event)});
    };
    const std::vector<timeline::Property> properties = trace_properties(info_);
    std::vector<Arg> args(properties.size());
    std::ranges::transform(properties, args.begin(), [](const timeline::Property& property) {
      return Arg::string(Symbol(property.key), property.json);
    });
    announce("Trace information", args);
    for (const std::string& warning : warnings(info_)) {
      announce(valid_utf8(warning), {});
    }
  }

  void close_slices(std::int64_t until) {
    for (; !ends_.empty() && ends_.top().first <= until; ends_.pop()) {
      emit(ends_.top().first, EventType::end, ends_.top().second, {});
    }
  }

  const timeline::Info& info_;
  PacketFile& file_;
  EventEncoder encoder_;
  Tracks tracks_;
  timeline::ByteSorter<Key> events_;
  std::uint64_t count_ = 0;
  std::int64_t time_ = 0;
  std::priority_queue<SliceEnd, std::vector<SliceEnd>, std::greater<>> ends_;
};

}  // namespace
}  // namespace perfetto

void write_perfetto(timeline::Timeline& input, OutputFile& file,
                    const timeline::Progress& progress) {
  perfetto::PacketFile packets(file);
  perfetto::Writer writer(input.info(), packets);
  input.rewind();
  for (timeline::Batch batch; input.next(batch);) {
    for (const timeline::Event& event : batch.events) {
      writer.add(event);
    }
    if (progress) {
      progress(batch.progress / 2);
    }
  }
  writer.finish(progress);
  packets.flush();
}

}  // namespace tracebay::exporting
