#include "core/trace/input/capture/arguments.hpp"

#include <algorithm>
#include <cmath>

#include "core/trace/input/capture/arrays.hpp"
#include "core/trace/timeline/categories.hpp"
#include "core/trace/timeline/json_text.hpp"

namespace tracebay::timeline {

ArgumentDecoder::Step ArgumentDecoder::step_for(const capture::Field& field, const Record& record) {
  Step step{{symbols_.intern(field.key)}, Role::unknown, field.slot, field.length};
  if (field.type > TRACEBAY_TYPE_DURATION || field.type == TRACEBAY_TYPE_JSON) {
    return step;
  }
  const auto type = static_cast<Type>(field.type);
  step.blank.type = type;
  step.blank.quoted = (field.flags & TRACEBAY_FIELD_QUOTED) != 0;
  const bool whole = (type == Type::integer || type == Type::unsigned_integer) && field.length == 0;
  if (field.length != 0) {
    step.role = Role::array;
  } else if (field.is_running_total()) {
    step.role = Role::total;
  } else if (whole && names_device(field.key)) {
    step.role = Role::peer_device;
  } else {
    const bool converted = type == Type::real || type == Type::text || type == Type::timestamp;
    step.role = converted ? Role::scalar : Role::plain;
  }
  if (record.on_device && record.shape != Shape::counter && field.key == "stream") {
    if (whole && step.role == Role::plain) {
      step.role = Role::stream;
    } else {
      step.blank.key = Symbol("vendor stream");
    }
  }
  return step;
}

const ArgumentDecoder::Recipe& ArgumentDecoder::recipe_for(const Record& record) {
  const std::uint32_t id = record.entry.as<capture::RecordEntry>()->schema;
  if (const Recipe* known = recipes_.find(id)) {
    return *known;
  }
  Recipe& recipe = recipes_[id];
  recipe.category = symbols_.intern(record.schema->category);
  recipe.implied_kind = implied_kind(record.schema->category, info_.categories);
  for (const capture::Field& field : record.schema->fields) {
    recipe.steps.push_back(step_for(field, record));
  }
  return recipe;
}

// False if the value is of no use. A text still points into the chunk afterwards.
bool ArgumentDecoder::convert(const RecordWalk& walk, const Record& record, Arg& arg) const {
  if (arg.type == Type::text) {
    const std::string_view* text = walk.string(arg.value.u);
    if (text != nullptr) {
      arg = Arg::string(arg.key, *text);
    }
    return text != nullptr;
  }
  if (arg.type == Type::timestamp) {
    if (arg.value.u == 0 || !file_.clocks().knows(record.schema->clock)) {
      return false;
    }
    arg.value.i = walk.to_unix(arg.value.u);
  }
  return arg.type != Type::real || std::isfinite(arg.value.d);
}

Arg ArgumentDecoder::array(const RecordWalk& walk, const Record& record, const Step& step,
                           Batch& batch) const {
  const std::span values(values_of(record) + step.slot, step.length);
  std::size_t room = values.size() * number_room;
  if (step.blank.type == Type::text) {
    for (const std::uint64_t id : values) {
      room += walk.string(id) != nullptr ? string_room(*walk.string(id)) : 0;
    }
  }
  char* const text = batch.allocate(room + 8);
  char* out = text;
  for (const std::uint64_t value : values) {
    *out++ = ',';
    Arg item = step.blank;
    item.value.u = value;
    if (is_plain_whole_number(item)) {
      out = put_unsigned(out, value);
    } else {
      out = convert(walk, record, item) ? put_value(out, item, base_) : std::copy_n("null", 4, out);
    }
  }
  *text = '[';
  *out++ = ']';
  return Arg::string(step.blank.key, {text, out}, Type::json);
}

void ArgumentDecoder::decode(const RecordWalk& walk, const Record& record,
                             Sorter<RunningTotal>* totals, Batch& batch, Event& event) {
  if (record.schema == nullptr) {
    decode_annotation(record, batch, event);
  } else {
    decode_values(walk, record, totals, batch, event);
  }
  if (!walk.stack().empty()) [[unlikely]] {
    text_.clear();
    for (const std::uint32_t id : walk.stack()) {
      const std::string_view* frame = walk.string(id);
      text_.append(frame != nullptr ? *frame : capture::unkept_text).push_back(frame_separator);
    }
    text_.pop_back();
    batch.add_arg(event, Arg::string(stack_key_, batch.keep(text_)));
  }
}

inline void ArgumentDecoder::decode_values(const RecordWalk& walk, const Record& record,
                                           Sorter<RunningTotal>* totals, Batch& batch,
                                           Event& event) {
  const Recipe& recipe = recipe_for(record);
  event.category = recipe.category;
  event.states_kind = record.shape == Shape::slice && record.schema->kind <= TRACEBAY_KIND_RANGE &&
                      record.kind != (recipe.implied_kind == Kind::kernel ? record.named_kind
                                                                          : recipe.implied_kind);
  const std::span<Arg> args = batch.allocate_args(recipe.steps.size());
  const std::uint64_t* values = values_of(record);
  std::uint32_t absent = record.entry.as<capture::RecordEntry>()->absent;
  Arg* arg = args.data();
  for (const Step& step : recipe.steps) {
    bool present = (absent & 1U) == 0;
    absent >>= 1U;
    *arg = step.blank;
    arg->value.u = values[step.slot];
    switch (present ? step.role : Role::plain) {
      [[likely]] case Role::plain:
        break;
      case Role::scalar:
        present = convert(walk, record, *arg);
        if (present && arg->type == Type::text) {
          arg->value.text = batch.keep(arg->text()).data();
        }
        break;
      case Role::array:
        *arg = array(walk, record, step, batch);
        break;
      case Role::stream:
        // A negative one, which vendors use for "none", stays an ordinary argument.
        event.stream = std::max<std::int64_t>(arg->value.i, -1);
        present = event.stream < 0;
        break;
      case Role::peer_device:
        arg->value.u = layout_.device_id(record.source, arg->value.u);
        break;
      case Role::total:
        if (RunningTotal total{}; totals != nullptr && take(*totals, record.ordinal, total)) {
          arg->value.u = total.total;
        }
        break;
      case Role::unknown:
        present = false;
    }
    arg += present ? 1 : 0;
  }
  event.args = {args.data(), arg};
}

void ArgumentDecoder::decode_annotation(const Record& record, Batch& batch, Event& event) {
  if (record.kind == Kind::overhead) {
    event.category = overhead_category_;
  } else if (record.is_in_flight && record.kind != Kind::range && !record.is_operator()) {
    event.category = in_flight_category_;
    event.states_kind = true;
  } else if (record.shape == Shape::slice) {
    event.category = record.is_operator() ? operator_category_ : range_category_;
  } else {
    event.category = record.shape == Shape::instant ? instant_category_ : counter_category_;
  }
  const auto& entry = *record.entry.as<capture::AnnotationEntry>();
  capture::AnnotationParts parts(record.entry);
  parts.text(entry.name_length);
  const std::span<Arg> args = batch.allocate_args(entry.arg_count + (record.is_in_flight ? 1 : 0));
  std::size_t count = 0;
  for (unsigned index = 0; index < entry.arg_count; ++index) {
    const capture::AnnotationArg stored = parts.arg();
    std::string_view key = as_utf8(parts.text(stored.key_length), batch);
    if (key == "External id") {
      key = "user External id";
    }
    Arg arg{kept(symbols_.intern(key, annotation_symbols), batch), static_cast<Type>(stored.type)};
    arg.value.u = stored.value;
    if (stored.type == TRACEBAY_TYPE_STRING) {
      arg = Arg::string(arg.key, batch.keep(as_utf8(parts.text(stored.value), batch)));
    } else if (stored.type == TRACEBAY_TYPE_ARRAY) {
      array_as_json(parts.text(stored.value), text_);
      args[count++] = Arg::string(arg.key, batch.keep(text_), Type::json);
    }
    if (stored.type <= TRACEBAY_TYPE_STRING &&
        (arg.type != Type::real || std::isfinite(arg.value.d))) {
      args[count++] = arg;
    }
  }
  if (record.is_in_flight) {
    args[count] = {unfinished_key_, Type::boolean};
    args[count++].value.u = 1;
  }
  event.args = args.first(count);
}

}  // namespace tracebay::timeline
