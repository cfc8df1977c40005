#include "core/trace/input/kineto/event_decoder.hpp"

#include <algorithm>
#include <charconv>
#include <deque>

#include "core/support/text.hpp"
#include "core/trace/input/kineto/decimal.hpp"
#include "core/trace/input/kineto/foreign_rows.hpp"
#include "core/trace/link/items.hpp"
#include "core/trace/timeline/argument_keys.hpp"
#include "core/trace/timeline/collective.hpp"
#include "core/trace/timeline/counters.hpp"

namespace tracebay::import {
namespace {

using timeline::Arg;
using timeline::Category;
using timeline::Kind;
using timeline::Shape;
using timeline::Symbol;
using timeline::Type;

// A text as valid UTF-8, which is nearly always the text itself.
class ValidText {
public:
  explicit ValidText(std::string_view text) : text_(text) {
    if (std::ranges::any_of(text, [](char byte) { return (byte & 0x80) != 0; })) {
      text_ = copy_ = valid_utf8(text);
    }
  }
  ValidText(const ValidText&) = delete;
  ValidText& operator=(const ValidText&) = delete;

  std::string_view operator*() const { return text_; }

private:
  std::string copy_;
  std::string_view text_;
};

template <typename Number>
std::optional<Number> parsed(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

constexpr std::hash<std::string_view> hash_of;

std::string_view arg_text(const JsonValue& json, std::string_view key) {
  const auto found = std::ranges::find(json.args, key, &JsonMember::key);
  return found != json.args.end() ? found->text : std::string_view();
}

Arg number_arg(Symbol key, std::string_view text) {
  if (const auto integer = parsed<std::int64_t>(text)) {
    return Arg::integer(key, *integer);
  }
  if (const auto natural = parsed<std::uint64_t>(text)) {
    return Arg::unsigned_integer(key, *natural);
  }
  // A time in microseconds with three decimals can have more digits than a double holds.
  constexpr std::size_t exact_length = 16;
  if (text.size() > exact_length && text[text.size() - 4] == '.') {
    if (const auto time = microseconds_as_ns(text)) {
      return {.key = key, .type = Type::duration, .value = {.i = *time}};
    }
  }
  const auto real = parsed<double>(text);
  return real ? Arg::real(key, *real) : Arg::string(key, text);
}

bool is_launch_arrow(std::string_view category) {
  return category == "ac2g" || category == "async_cpu_to_gpu" || category == "async_gpu" ||
         category == "async";
}

// Whether exports write this member of an event from what the event holds.
bool is_remade(const JsonMember& member, Shape shape) {
  const std::string_view key = member.key;
  return key == "ph" || key == "cat" || key == "name" || key == "pid" || key == "tid" ||
         key == "ts" || (key == "dur" && shape == Shape::slice) ||
         (key == "args" && member.type == JsonType::object) ||
         (key == "s" && shape == Shape::instant && member.text == "t");
}

bool enters_figures(std::string_view key) {
  using namespace timeline;
  return key == "bytes" || names_device(key) || key == stack_key || key == sequence_key ||
         key == forward_thread_key || key == graph_operators_key || key == graph_ranges_key ||
         key == stretch_key || key == shapes_key || key == types_key || key == values_key ||
         is_collective_key(key);
}

std::optional<std::int64_t> time_within_limits(std::string_view text) {
  const auto time = microseconds_as_ns(text);
  return time && *time >= earliest_time && *time <= latest_time ? time : std::nullopt;
}

}  // namespace

struct EventDecoder::Fields {
  explicit Fields(const JsonValue& json) {
    for (const JsonMember& member : json.members) {
      const std::string_view key = member.key;
      std::string_view* const field = key == "ph"     ? &phase
                                      : key == "cat"  ? &category
                                      : key == "name" ? &name
                                      : key == "pid"  ? &pid
                                      : key == "tid"  ? &tid
                                      : key == "ts"   ? &start
                                      : key == "dur"  ? &duration
                                      : key == "id"   ? &id
                                                      : nullptr;
      if (field != nullptr && member.type != JsonType::null) {
        *field = member.text;
      }
    }
  }

  std::string_view phase, category, name, pid, tid, start, duration, id;
};

void EventDecoder::add(const JsonValue& json) {
  if (json.members.empty()) {
    return;  // Writers end their list with {}, so that every event can have a comma.
  }
  const Fields fields(json);
  out_.with_phase += fields.phase.empty() ? 0 : 1;
  switch (fields.phase.size() == 1 ? fields.phase[0] : '\0') {
    case 'X':
    case 'B':
    case 'E':
    case 'i':
    case 'I':
    case 'C':
      add_timed(fields, json);
      break;
    case 'M':
      add_title(fields, json);
      break;
    case 's':  // Arrows from launches are drawn anew, from the correlation ids.
      if (is_launch_arrow(fields.category)) {
        out_.store.mark_as_launch(parsed<std::uint64_t>(fields.id).value_or(0));
      } else {
        ++out_.not_exported["arrows not kept, as they start at no launch"];
      }
      break;
    case 't':
    case 'f':
      break;
    default:
      ++out_.left_out["not a slice, an instant or a counter"];
  }
}

void EventDecoder::add_title(const Fields& fields, const JsonValue& json) {
  const auto text = [&](std::string_view key) {
    return valid_utf8(trimmed(arg_text(json, key).substr(0, max_row_name_length)));
  };
  if (fields.name == "process_name") {
    out_.rows.title(fields.pid, std::nullopt).name = text("name");
  } else if (fields.name == "process_labels") {
    out_.rows.title(fields.pid, std::nullopt).label = text("labels");
  } else if (fields.name == "thread_name") {
    out_.rows.title(fields.pid, fields.tid).name = text("name");
  } else if (fields.name == "thread_sort_index") {
    out_.rows.title(fields.pid, fields.tid).sort_index = parsed<std::int32_t>(text("sort_index"));
  } else if (fields.name != "process_sort_index") {
    ++out_.not_exported["metadata events not kept, as they name or order no row"];
  }
}

void EventDecoder::add_timed(const Fields& fields, const JsonValue& json) {
  const char phase = fields.phase[0];
  const auto start = time_within_limits(fields.start);
  const auto duration = phase == 'X' ? time_within_limits(fields.duration) : 0;
  if (!start || !duration || *start + *duration > latest_time) {
    ++out_.left_out["missing or impossible time"];
    return;
  }
  if (phase == 'E') {
    end_slice(fields, json, *start);
    return;
  }
  const Shape shape = phase == 'C'                   ? Shape::counter
                      : phase == 'i' || phase == 'I' ? Shape::instant
                                                     : Shape::slice;
  pack(fields, json, {.start = *start, .end = *start + *duration, .shape = shape});
  if (phase != 'B') {
    keep(packed_);
    return;
  }
  OpenSlice slice{packed_};
  for (const std::vector<JsonMember>* values : {&json.members, &json.args}) {
    for (const JsonMember& value : *values) {
      slice.values[hash_of(value.key) + (values == &json.args ? 1 : 0)] = hash_of(value.text);
    }
  }
  unfinished_size_ += slice.size();
  if (unfinished_size_ > max_unfinished_size) {
    throw Error("slices that have begun but not ended take more than the limit of " +
                std::to_string(max_unfinished_size >> 20U) + " MiB");
  }
  unfinished_[{std::string(fields.pid), std::string(fields.tid)}].push_back(std::move(slice));
}

void EventDecoder::end_slice(const Fields& fields, const JsonValue& json, std::int64_t end) {
  const auto open = unfinished_.find({std::string(fields.pid), std::string(fields.tid)});
  if (open == unfinished_.end() || open->second.empty()) {
    ++out_.left_out["end without a beginning"];
    return;
  }
  OpenSlice& slice = open->second.back();
  unfinished_size_ -= slice.size();
  slice.packed.event().end = end;
  // What the beginning has said is not said again. Another value for its key goes beside it.
  JsonValue news = json;
  std::deque<std::string> keys;
  for (std::vector<JsonMember>* values : {&news.members, &news.args}) {
    for (JsonMember& value : std::exchange(*values, {})) {
      const auto known = slice.values.find(hash_of(value.key) + (values == &news.args ? 1 : 0));
      if (known == slice.values.end() ||
          (values == &news.members && is_remade(value, Shape::slice))) {
        values->push_back(value);
      } else if (known->second != hash_of(value.text)) {
        values->push_back(
            {keys.emplace_back(concat(value.key, " at end")), value.type, value.text});
      }
    }
  }
  pack_args(news, slice.packed);
  keep(slice.packed);
  open->second.pop_back();
}

Category EventDecoder::category(Symbol name) {
  constexpr std::size_t max_listed = 8;
  categories_.resize(std::max<std::size_t>(categories_.size(), name.id() + 1));
  std::optional<Category>& known = categories_[name.id()];
  if (!known || name.id() == 0) {
    known = timeline::category_of(name.text());
    if (header_.is_own()) {
      known = {name.text(), timeline::implied_kind(name.text(), header_.categories()),
               known->place};
    }
    if (out_.categories.size() < max_listed) {
      out_.categories.emplace(name.text().substr(0, max_row_name_length));
    }
  }
  return *known;
}

void EventDecoder::pack(const Fields& fields, const JsonValue& json, StoredEvent event) {
  const ValidText category_name(fields.category);
  const ValidText name(fields.name);
  event.category = symbols_.intern(*category_name);
  event.name = symbols_.intern(*name);
  auto [spelling, kind, place] = category(event.category);
  if (event.category != spelling) {
    event.category = symbols_.intern(spelling);
  }
  if (place == Place::thread && (*name).starts_with(timeline::step_prefix)) {
    kind = Kind::range;  // Steps were once filed as operators.
  } else if (spelling.empty() && event.shape == Shape::slice && is_foreign_device_work(*name)) {
    kind = Kind::kernel;
    place = Place::device;
    event.states_kind = true;
  }
  event.kind = event.shape == Shape::counter ? Kind::counter : kind;

  std::optional<std::int64_t> device;
  if (const std::optional<Place> declared = header_.place_of(fields.pid)) {
    device = small_id(fields.pid);
    place = *declared;
  } else if (place != Place::thread && event.shape != Shape::counter) {
    device = small_id(arg_text(json, "device"));
  }
  if (place == Place::either && device && device == small_id(fields.pid)) {
    place = Place::device;
  } else if (place == Place::either && (kind == Kind::runtime || kind == Kind::driver)) {
    place = Place::thread;
  }
  event.row = out_.rows.index_of(fields.pid, fields.tid, place,
                                 place == Place::device ? device.value_or(-1) : -1);
  out_.rows.all()[event.row].runs_autograd |=
      (*name).starts_with(timeline::autograd_operator_prefix);
  packed_.begin(event);
  pack_args(json, packed_);
}

void EventDecoder::pack_args(const JsonValue& json, PackedEvent& packed) {
  StoredEvent& event = packed.event();
  for (const JsonMember& arg : json.args) {
    if (event.shape == Shape::counter && arg.type != JsonType::number) {
      ++out_.not_exported["values of counters not kept, as they are no numbers"];
    }
    if ((event.shape == Shape::counter || !take_core_arg(arg, packed)) &&
        (!figures_only_ || timeline::holds_counters(event) || enters_figures(arg.key))) {
      out_.has_stacks |= arg.key == timeline::stack_key;
      pack_value(arg.key, arg, false, packed);
    }
  }
  for (const JsonMember& member : figures_only_ ? std::span<const JsonMember>() : json.members) {
    if (!is_remade(member, event.shape)) {
      event.has_members |= member.key != "args";
      pack_value(member.key, member, member.key != "args", packed);
    }
  }
}

// Moves an argument that exports make into the event itself. False if it must stay an argument.
bool EventDecoder::take_core_arg(const JsonMember& arg, PackedEvent& packed) {
  StoredEvent& event = packed.event();
  const Row& row = out_.rows.all()[event.row];
  const bool on_device = row.place == Place::device;
  if (const auto kind =
          arg.key == "activity kind" ? timeline::kind_named(arg.text) : std::nullopt) {
    event.kind = *kind;
    return event.states_kind = true;
  }
  if (arg.key == "correlation_id" && event.correlation == 0) {  // TensorFlow's and JAX's.
    event.correlation = parsed<std::uint64_t>(arg.text).value_or(0);
  }
  std::uint64_t* const id = arg.key == "correlation" ? &event.correlation
                            : arg.key == "External id" || arg.key == "external id"
                                ? &event.external_id
                            : arg.key == "linked range" ? &event.linked_range
                                                        : nullptr;
  const bool is_stream = on_device && arg.key == "stream";
  const bool is_device = on_device && arg.key == "device";
  if (id == nullptr && !is_stream && !is_device) {
    return false;
  }
  // A span has only its External id in an export, and device work always has a correlation.
  const bool is_written =
      id == &event.external_id || event.category != timeline::device_range_category;
  const auto number = is_written ? parsed<std::uint64_t>(arg.text) : std::nullopt;
  if (number && id != nullptr) {
    *id = *number;
    return *number != 0 || (on_device && id == &event.correlation);
  }
  if (number && is_stream && static_cast<std::int64_t>(*number) >= 0) {
    event.stream = static_cast<std::int64_t>(*number);
  } else if (!figures_only_ && (!is_device || row.device < 0 || !is_written)) {
    pack_value("original " + std::string(arg.key), arg, false, packed);
  }
  return true;
}

void EventDecoder::pack_value(std::string_view key, const JsonMember& value, bool is_member,
                              PackedEvent& packed) {
  const ValidText valid_key(key);
  const ValidText text(value.text);
  const Symbol symbol = symbols_.intern(*valid_key);
  if (timeline::names_device(key) && out_.peers.size() < max_rows) {
    if (const auto device = small_id(value.text)) {
      out_.peers.insert(*device);
    }
  }
  Arg arg =
      value.type == JsonType::number ? number_arg(symbol, *text)
      : value.type == JsonType::boolean
          ? Arg::unsigned_integer(symbol, *text == "true" ? 1 : 0, Type::boolean)
          : Arg::string(symbol, *text, value.type == JsonType::string ? Type::text : Type::json);
  arg.is_member = is_member;
  packed.add(arg);
}

void EventDecoder::keep(PackedEvent& packed) {
  const StoredEvent& event = packed.event();
  if (event.end < event.start) {
    ++out_.left_out["end before start"];
    return;
  }
  Row& row = out_.rows.all()[event.row];
  ++row.event_count;
  row.has_calls |= row.place != Place::device && event.correlation != 0;
  out_.store.add(packed);
  out_.start = std::min(out_.start, event.start);
  out_.end = std::max(out_.end, event.end);
  out_.max_correlation = std::max(out_.max_correlation, event.correlation);
  out_.max_external_id = std::max(out_.max_external_id, event.external_id);
}

void EventDecoder::finish() {
  for (const auto& [row, open] : unfinished_) {
    if (!open.empty()) {
      out_.left_out["beginning without an end"] += open.size();
    }
  }
  out_.store.finish();
}

}  // namespace tracebay::import
