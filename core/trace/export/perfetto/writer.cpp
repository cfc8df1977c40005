#include "core/trace/export/perfetto/writer.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

#include "core/support/text.hpp"
#include "core/trace/export/perfetto/flows.hpp"
#include "core/trace/export/perfetto/sequence.hpp"
#include "core/trace/export/perfetto/tracks.hpp"
#include "core/trace/export/trace_properties.hpp"
#include "core/trace/timeline/time_order.hpp"

namespace tracebay::exporting {
namespace perfetto {
namespace {

using timeline::Arg;
using timeline::Event;
using timeline::Symbol;
using timeline::Type;

constexpr double ns_per_microsecond = 1000;

class Writer {
public:
  Writer(timeline::Timeline& input, PacketFile& file)
      : info_(input.info()), sequence_(file), tracks_(info_, sequence_), flows_(input) {}

  // Events must come in time order.
  void add(const Event& event) {
    begin_trace(std::min(info_.start, event.start));
    close_slices(event.start);
    if (event.shape == timeline::Shape::counter) {
      add_counters(event);
    } else {
      add_activity(event);
    }
  }

  void finish() {
    begin_trace(info_.start);
    close_slices(std::numeric_limits<std::int64_t>::max());
  }

private:
  using SliceEnd = std::pair<std::int64_t, std::uint64_t>;  // Its time and its track.

  template <typename Fill>
  void emit(std::int64_t time, EventType type, std::uint64_t track, Fill fill) {
    encoded_.clear();
    Message<TrackEvent> message(encoded_);
    message.add_enum(TrackEvent::type, static_cast<std::int32_t>(type));
    message.add_uint64(TrackEvent::track_uuid, track);
    fill(message);
    sequence_.add_event(time + shift_, encoded_);
  }

  // What a JSON trace has at its top level, and the warnings, as instants that cannot be missed.
  void begin_trace(std::int64_t start) {
    if (std::exchange(begun_, true)) {
      return;
    }
    shift_ = start < 0 ? -start : 0;  // Perfetto has no negative times.
    const std::uint64_t track = tracks_.add_top_level("Tracebay");
    emit(start, EventType::instant, track, [&](Message<TrackEvent>& message) {
      add_names(message, Symbol("metadata"), Symbol("Trace information"));
      for (const timeline::Property& property : trace_properties(info_)) {
        annotate(message, Arg::string(Symbol(property.key), property.json));
      }
    });
    for (const std::string& warning : warnings(info_)) {
      emit(start, EventType::instant, track, [&](Message<TrackEvent>& message) {
        add_names(message, Symbol("metadata"), Symbol(valid_utf8(warning)));
      });
    }
  }

  void close_slices(std::int64_t until) {
    for (; !ends_.empty() && ends_.top().first <= until; ends_.pop()) {
      emit(ends_.top().first, EventType::end, ends_.top().second, [](Message<TrackEvent>&) {});
    }
  }

  void add_activity(const Event& event) {
    const bool is_slice = event.shape == timeline::Shape::slice;
    const std::uint64_t track = tracks_.place(event);
    emit(event.start, is_slice ? EventType::begin : EventType::instant, track,
         [&](Message<TrackEvent>& message) {
           add_names(message, event.category, event.name);
           for (const Arg& arg : event.args) {
             annotate(message, arg);
           }
           visit_core_args(event, [&](const char* key, std::uint64_t value, Type type) {
             annotate(message, Arg::unsigned_integer(Symbol(key), value, type));
           });
           add_flows(message, event);
         });
    if (is_slice) {
      ends_.emplace(event.end, track);
    }
  }

  void add_counters(const Event& event) {
    for (const Arg& arg : event.args) {
      if (const std::optional<double> value = series_value(arg)) {
        emit(event.start, EventType::counter, tracks_.counter(event, arg.key.text()),
             [&](Message<TrackEvent>& message) {
               message.add_double(TrackEvent::double_counter_value, *value);
             });
      }
    }
  }

  static std::optional<double> series_value(const Arg& arg) {
    switch (arg.type) {
      case Type::integer:
        return static_cast<double>(arg.value.i);
      case Type::unsigned_integer:
        return static_cast<double>(arg.value.u);
      case Type::real:
        return arg.value.d;
      case Type::duration:
        return static_cast<double>(arg.value.i) / ns_per_microsecond;
      default:
        return std::nullopt;
    }
  }

  void add_names(Message<TrackEvent>& message, Symbol category, Symbol name) {
    message.add_uint64(TrackEvent::category_ids, sequence_.intern(Interned::categories, category));
    message.add_uint64(TrackEvent::name_id, sequence_.intern(Interned::names, name));
  }

  void add_flows(Message<TrackEvent>& message, const Event& event) {
    if (event.flow == timeline::Flow::start) {
      const Flows::Ids ids = flows_.begin(event);
      for (std::uint64_t index = 0; index < ids.count; ++index) {
        message.add_fixed64(TrackEvent::flow_ids, ids.first + index);
      }
    } else if (event.flow == timeline::Flow::end) {
      message.add_fixed64(TrackEvent::terminating_flow_ids, flows_.end(event));
    }
  }

  void annotate(Message<TrackEvent>& message, const Arg& arg) {
    annotation_.clear();
    Message<Annotation> out(annotation_);
    out.add_uint64(Annotation::name_id, sequence_.intern(Interned::annotation_names, arg.key));
    switch (arg.type) {
      case Type::integer:
        out.add_int64(Annotation::integer, arg.value.i);
        break;
      case Type::unsigned_integer:
        out.add_uint64(Annotation::unsigned_integer, arg.value.u);
        break;
      case Type::real:
        out.add_double(Annotation::real, arg.value.d);
        break;
      case Type::boolean:
        out.add_bool(Annotation::boolean, arg.value.u != 0);
        break;
      case Type::text:
      case Type::json:
        out.add_uint64(Annotation::string_id,
                       sequence_.intern(Interned::annotation_strings, Symbol(arg.text())));
        break;
      case Type::handle:
        out.add_uint64(Annotation::pointer, arg.value.u);
        break;
      case Type::timestamp:
        out.add_int64(Annotation::integer, arg.value.i);
        break;
      case Type::duration:
        out.add_double(Annotation::real, static_cast<double>(arg.value.i) / ns_per_microsecond);
        break;
    }
    message.add_message(TrackEvent::annotations, annotation_);
  }

  const timeline::Info& info_;
  Sequence sequence_;
  Tracks tracks_;
  Flows flows_;
  bool begun_ = false;
  std::int64_t shift_ = 0;
  std::priority_queue<SliceEnd, std::vector<SliceEnd>, std::greater<>> ends_;
  std::string encoded_;
  std::string annotation_;
};

}  // namespace
}  // namespace perfetto

void write_perfetto(timeline::Timeline& input, OutputFile& file,
                    const timeline::Progress& progress) {
  perfetto::PacketFile packets(file);
  perfetto::Writer writer(input, packets);
  const std::unique_ptr<timeline::Timeline> ordered = in_time_order(input);
  ordered->rewind();
  for (timeline::Batch batch; ordered->next(batch);) {
    for (const timeline::Event& event : batch.events) {
      writer.add(event);
    }
    if (progress) {
      progress(batch.progress);
    }
  }
  writer.finish();
  packets.flush();
}

}  // namespace tracebay::exporting
