#include "core/trace/input/kineto/event_decoder.hpp"

#include <algorithm>
#include <charconv>

#include "core/support/text.hpp"
#include "core/trace/input/kineto/decimal.hpp"

namespace tracebay::import {
namespace {

using timeline::Arg;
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
                                                      : nullptr;
      if (field != nullptr && member.type != JsonType::null) {
        *field = member.text;
      }
    }
  }

  std::string_view phase, category, name, pid, tid, start, duration;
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
      out_.other_arrows += is_launch_arrow(fields.category) ? 0 : 1;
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
  unfinished_size_ += packed_.size();
  if (unfinished_size_ > max_unfinished_size) {
    throw Error("slices that have begun but not ended take more than the limit of " +
                std::to_string(max_unfinished_size >> 20U) + " MiB");
  }
  unfinished_[{std::string(fields.pid), std::string(fields.tid)}].push_back(packed_);
}

void EventDecoder::end_slice(const Fields& fields, const JsonValue& json, std::int64_t end) {
  const auto open = unfinished_.find({std::string(fields.pid), std::string(fields.tid)});
  if (open == unfinished_.end() || open->second.empty()) {
    ++out_.left_out["end without a beginning"];
    return;
  }
  PackedEvent& packed = open->second.back();
  unfinished_size_ -= packed.size();
  packed.event().end = end;
  pack_args(json, packed);
  keep(packed);
  open->second.pop_back();
}

Category EventDecoder::category(Symbol name) {
  categories_.resize(std::max<std::size_t>(categories_.size(), name.id() + 1));
  std::optional<Category>& known = categories_[name.id()];
  if (!known || name.id() == 0) {
    known = category_of(name.text());
    if (known->place == Place::either) {
      known->kind = header_.kind_of(name.text()).value_or(known->kind);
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
  if (kind == Kind::kernel && is_collective(*name)) {
    kind = Kind::communication;
  } else if (place == Place::thread && (*name).starts_with(timeline::step_prefix)) {
    kind = Kind::range;  // Steps were once filed as operators.
  }
  event.kind = event.shape == Shape::counter ? Kind::counter : kind;

  std::optional<std::int64_t> device;
  if (place != Place::thread && event.shape != Shape::counter) {
    device = small_id(arg_text(json, "device"));
  }
  if (place == Place::either && device && device == small_id(fields.pid)) {
    place = Place::device;
  } else if (place == Place::either && (kind == Kind::runtime || kind == Kind::driver)) {
    place = Place::thread;
  }
  event.row = out_.rows.index_of(fields.pid, fields.tid, place,
                                 place == Place::device ? device.value_or(-1) : -1);
  packed_.begin(event);
  pack_args(json, packed_);
}

// Moves the arguments that every export makes into the event itself.
void EventDecoder::pack_args(const JsonValue& json, PackedEvent& packed) {
  StoredEvent& event = packed.event();
  const Row& row = out_.rows.all()[event.row];
  const bool on_device = row.place == Place::device;
  for (const JsonMember& arg : json.args) {
    const bool is_correlation = arg.key == "correlation";
    const bool is_stream = on_device && arg.key == "stream";
    const bool is_device = on_device && arg.key == "device";
    const bool is_external = arg.key == "External id" || arg.key == "external id";
    if (event.shape == Shape::counter ||
        !(is_correlation || is_stream || is_device || is_external)) {
      if (!figures_only_ || arg.key == "bytes" || timeline::names_device(arg.key)) {
        pack_arg(arg.key, arg, packed);
      }
      continue;
    }
    const auto number = parsed<std::uint64_t>(arg.text);
    if (number && is_correlation) {
      event.correlation = *number;
    } else if (number && is_external) {
      event.external_id = *number;
    } else if (number && is_stream && static_cast<std::int64_t>(*number) >= 0) {
      event.stream = static_cast<std::int64_t>(*number);
    } else if (!figures_only_ && (!is_device || row.device < 0)) {
      pack_arg("original " + std::string(arg.key), arg, packed);
    }
  }
}

void EventDecoder::pack_arg(std::string_view key, const JsonMember& arg, PackedEvent& packed) {
  const ValidText valid_key(key);
  const ValidText text(arg.text);
  const Symbol symbol = symbols_.intern(*valid_key);
  if (timeline::names_device(key) && out_.peers.size() < max_rows) {
    if (const auto device = small_id(arg.text)) {
      out_.peers.insert(*device);
    }
  }
  if (arg.type == JsonType::number) {
    packed.add(number_arg(symbol, *text));
  } else if (arg.type == JsonType::boolean) {
    packed.add(Arg::unsigned_integer(symbol, *text == "true" ? 1 : 0, Type::boolean));
  } else {
    packed.add(Arg::string(symbol, *text, arg.type == JsonType::string ? Type::text : Type::json));
  }
}

void EventDecoder::keep(PackedEvent& packed) {
  const StoredEvent& event = packed.event();
  if (event.end < event.start) {
    ++out_.left_out["end before start"];
    return;
  }
  Row& row = out_.rows.all()[event.row];
  ++row.event_count;
  const std::uint64_t number = out_.store.add(packed);
  out_.join.add(event, number, row.place);
  if (!figures_only_ && event.shape == Shape::slice) {
    out_.overlaps.add(event, number);
  }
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
