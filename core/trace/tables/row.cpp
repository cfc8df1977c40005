#include "core/trace/tables/row.hpp"

#include <algorithm>

#include "core/trace/timeline/counters.hpp"
#include "core/trace/timeline/json_text.hpp"
#include "core/trace/timeline/selection.hpp"

namespace tracebay::tables {
namespace {

using timeline::Arg;
using timeline::Event;
using timeline::Kind;
using timeline::Shape;
using timeline::Type;

class JsonObject {
public:
  explicit JsonObject(std::vector<char>& buffer) : buffer_(buffer) {}

  void add(Arg arg) {
    const std::size_t needed =
        size_ + timeline::string_room(arg.key.text()) + timeline::value_room(arg);
    buffer_.resize(std::max(buffer_.size(), needed));
    char* out = &buffer_[size_];
    *out++ = size_ == 0 ? '{' : ',';
    out = timeline::put_string(out, arg.key.text());
    *out++ = ':';
    // Tables have no base time for it to count from.
    arg.type = arg.type == Type::timestamp ? Type::integer : arg.type;
    size_ = static_cast<std::size_t>(timeline::put_value(out, arg, 0) - buffer_.data());
  }

  void add_unless_zero(std::string_view key, std::uint64_t value, Type type) {
    if (value != 0) {
      add(Arg::unsigned_integer(timeline::Symbol(key), value, type));
    }
  }

  std::string_view finish() {
    if (size_ != 0) {
      buffer_[size_++] = '}';
    }
    return {buffer_.data(), size_};
  }

private:
  std::vector<char>& buffer_;
  std::size_t size_ = 0;
};

std::string_view args_of(const Event& event, std::vector<char>& buffer) {
  JsonObject object(buffer);
  for (const Arg& arg : event.args) {
    object.add(arg);
  }
  object.add_unless_zero("operator id", event.operator_id, Type::unsigned_integer);
  object.add_unless_zero("queue handle", event.queue_handle, Type::handle);
  return object.finish();
}

std::string_view text_of(const Event& event, std::string_view key) {
  const Arg* arg = event.find(key);
  return arg != nullptr && arg->type == Type::text ? arg->text() : std::string_view();
}

std::string_view role_of(const Event& range) {
  if (timeline::step_number(range)) {
    return "step";
  }
  return range.find(timeline::stretch_key) != nullptr ? "stretch" : "range";
}

}  // namespace

Table table_of(const Event& event) {
  if (timeline::holds_counters(event)) {
    const auto is_series = [](const Arg& arg) { return timeline::series_value(arg).has_value(); };
    return event.shape == Shape::counter && std::ranges::any_of(event.args, is_series)
               ? counters_table
               : other_events_table;
  }
  if (event.on_device() || event.shape != Shape::slice) {
    return event.is_work() ? device_work_table : other_events_table;
  }
  if (event.is_operator() || event.is_range()) {
    return event.is_operator() ? operators_table : ranges_table;
  }
  const bool is_call = event.kind == Kind::runtime || event.kind == Kind::driver ||
                       event.kind == Kind::sync || event.correlation != 0;
  return is_call ? calls_table : other_events_table;
}

Row RowMaker::row_of(const Event& event, Table table) {
  Row row{
      .kind = event.kind,
      .shape = event.shape,
      .source = event.source,
      .category = event.category,
      .name = event.name,
      .start = event.start,
      .duration = event.duration(),
      .thread = event.thread,
      .device = event.device,
      .stream = event.stream,
      .correlation = event.vendor_correlation != 0 ? event.vendor_correlation : event.correlation,
      .launch = event.launch,
      .range = event.range,
      .op = event.op,
      .parent = event.parent,
      .args = table == counters_table ? std::string_view() : args_of(event, args_)};
  if (event.launched != timeline::no_time) {
    row.launch_delay = event.start - event.launched;
  }
  if (table == ranges_table) {
    row.role = role_of(event);
  } else if (table == device_work_table) {
    if (event.kind == Kind::communication) {
      collective_ = timeline::collective_args(event);
      row.collective = Collective::of(collective_);
    }
    row.collective.fill_from({.bytes = event.whole_arg("bytes")});
    row.graph_operators = text_of(event, timeline::graph_operators_key);
    row.graph_ranges = text_of(event, timeline::graph_ranges_key);
  }
  return row;
}

}  // namespace tracebay::tables
