#include "core/trace/export/json_events.hpp"

#include <algorithm>
#include <cstring>

#include "core/trace/timeline/json_text.hpp"

namespace tracebay::exporting {
namespace {

using timeline::Arg;
using timeline::Event;
using timeline::Flow;
using timeline::put_value;
using timeline::Shape;
using timeline::Type;

// Enough for all of an event and its flow but their symbols and `args`.
constexpr std::size_t fixed_room = 1024;
constexpr std::size_t arrow_room = 192;
// Copying a fixed size is faster than copying the right one, so buffers have this much to spare.
constexpr std::size_t block = 32;

template <std::size_t size>
char* put(char* out, const char (&literal)[size]) {
  std::memcpy(out, literal, size - 1);
  return out + size - 1;
}

char* put_blocks(char* out, const char* text, std::size_t size) {
  std::size_t done = 0;
  do {
    std::memcpy(out + done, text + done, block);
    done += block;
  } while (done < size);
  return out + size;
}

// Perfetto gives a flow one end, and tells flows apart by id and name. So further arrows of a
// launch get names of their own, and the id can stay the correlation.
char* put_flow(char* out, const Event& event, unsigned arrow, std::string_view place) {
  out = put(out, R"(,"cat":"ac2g","name":"ac2g)");
  if (arrow != 0) {
    out = timeline::put_unsigned(put(out, " "), arrow + 1);
  }
  out = timeline::put_unsigned(put(out, R"(","id":)"), event.correlation);
  return put(put_blocks(out, place.data(), place.size()), "}");
}

bool states_scope(const Event& event) {
  return event.has_members && std::ranges::any_of(event.args, [](const Arg& arg) {
           return arg.is_member && arg.key == "s";
         });
}

bool is_series(const Arg& arg) {
  return arg.type == Type::integer || arg.type == Type::unsigned_integer ||
         arg.type == Type::real || arg.type == Type::duration;
}

}  // namespace

std::string_view JsonEvents::format(const timeline::Batch& batch) {
  char* out = text_.data();
  for (const Event& event : batch.events) {
    out = put_event(make_room(out, event), event);
  }
  return {text_.data(), out};
}

char* JsonEvents::make_room(char* out, const Event& event) {
  std::size_t text_size = event.category.text().size() + event.name.text().size();
  for (const Arg& arg : event.args) {
    text_size += arg.key.text().size() + arg.length;
  }
  const auto used = static_cast<std::size_t>(out - text_.data());
  const std::size_t needed = used + fixed_room + text_size * 6 +
                             event.args.size() * (timeline::number_room + 8) +
                             (event.flow == Flow::start ? event.arrow * arrow_room : 0);
  if (needed > text_.size()) {
    text_.resize(needed + used / 2);
  }
  return text_.data() + used;
}

char* JsonEvents::put_event(char* out, const Event& event) {
  if (event.shape == Shape::slice) {
    out = put(out, ",\n{\"ph\":\"X\",\"cat\":");
  } else if (event.shape == Shape::instant) {
    out = put(out, ",\n{\"ph\":\"i\"");
    out = states_scope(event) ? put(out, ",\"cat\":") : put(out, ",\"s\":\"t\",\"cat\":");
  } else {
    out = put(out, ",\n{\"ph\":\"C\",\"cat\":");
  }
  out = put_symbol(out, event.category);
  out = put_symbol(put(out, ",\"name\":"), event.name);

  const char* const place_start = out;
  out = timeline::put_integer(put(out, ",\"pid\":"), event.pid);
  out = timeline::put_integer(put(out, ",\"tid\":"), event.tid);
  out = timeline::put_microseconds(put(out, ",\"ts\":"), event.start - base_);
  const std::string_view place(place_start, out);
  if (event.shape == Shape::slice) {
    out = timeline::put_microseconds(put(out, ",\"dur\":"), event.duration());
  }
  for (const Arg& arg : event.has_members ? event.args : std::span<Arg>()) {
    if (arg.is_member) {
      out = put_value(put(put_symbol(put(out, ","), arg.key), ":"), arg, base_);
    }
  }
  out = put_args(out, event);

  if (event.flow == Flow::end) {
    out = put_flow(put(out, ",\n{\"ph\":\"f\",\"bp\":\"e\""), event, event.arrow, place);
  }
  for (unsigned arrow = 0; event.flow == Flow::start && arrow <= event.arrow; ++arrow) {
    out = put_flow(put(out, ",\n{\"ph\":\"s\""), event, arrow, place);
  }
  return out;
}

// Each member starts with a comma, and the first of those then becomes the brace.
char* JsonEvents::put_args(char* out, const Event& event) {
  out = put(out, ",\"args\":");
  char* const brace = out;
  timeline::visit_core_args(event, [&](const auto& key, std::uint64_t value, Type type) {
    out = put(put(put(out, ",\""), key), "\":");
    out = type == Type::handle ? put_value(out, Arg::unsigned_integer({}, value, type), base_)
                               : timeline::put_unsigned(out, value);
  });
  if (event.states_kind) [[unlikely]] {
    out = timeline::put_string(put(out, ",\"activity kind\":"), timeline::kind_name(event.kind));
  }
  const bool counter = event.shape == Shape::counter;
  for (const Arg& arg : event.args) {
    if (arg.is_member || (counter && !is_series(arg))) {
      continue;
    }
    *out++ = ',';
    out = put_symbol(out, arg.key);
    *out++ = ':';
    if (timeline::is_plain_whole_number(arg)) [[likely]] {
      out = timeline::put_unsigned(out, arg.value.u);
    } else {
      out = put_value(out, counter ? Arg{.type = arg.type, .value = arg.value} : arg, base_);
    }
  }
  out += out == brace ? 1 : 0;
  *brace = '{';
  return put(out, "}}");
}

inline char* JsonEvents::put_symbol(char* out, timeline::Symbol symbol) {
  if (symbol.id() < by_id_.size() && by_id_[symbol.id()].size != 0) [[likely]] {
    const Escaped escaped = by_id_[symbol.id()];
    return put_blocks(out, escaped_.data() + escaped.offset, escaped.size);
  }
  return put_new_symbol(out, symbol);
}

char* JsonEvents::put_new_symbol(char* out, timeline::Symbol symbol) {
  char* const end = timeline::put_string(out, symbol.text());
  if (symbol.id() != 0) {
    by_id_.resize(std::max<std::size_t>(by_id_.size(), symbol.id() + 1));
    const std::size_t offset = escaped_.empty() ? 0 : escaped_.size() - block;
    by_id_[symbol.id()] = {static_cast<std::uint32_t>(offset),
                           static_cast<std::uint32_t>(end - out)};
    escaped_.resize(offset + static_cast<std::size_t>(end - out) + block);
    std::copy(out, end, escaped_.data() + offset);
  }
  return end;
}

}  // namespace tracebay::exporting
