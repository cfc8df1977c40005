#include "core/trace/export/perfetto/event_encoder.hpp"

#include "core/trace/export/perfetto/wire.hpp"

namespace tracebay::exporting::perfetto {
namespace {

using timeline::Arg;
using timeline::Event;
using timeline::Symbol;
using timeline::Type;

constexpr std::size_t core_room = 512;

std::uint32_t& at_growing(std::vector<std::uint32_t>& items, std::size_t index) {
  items.resize(std::max(items.size(), index + 1));
  return items[index];
}

// A Perfetto flow has one end, so each arrow of a launch has an id of its own.
std::uint64_t flow_id(const Event& event, std::uint64_t arrow) {
  return event.launch | arrow << 48U;
}

}  // namespace

std::size_t EventEncoder::room_for(const Event& event) {
  std::size_t size = core_room + event.category.text().size() + event.name.text().size() +
                     event.arrow * field_room;
  for (const Arg& arg : event.args) {
    size += 3 * field_room + arg.key.text().size() + arg.length;
  }
  return size;
}

inline std::uint32_t EventEncoder::number_of(Table& table, Symbol text) {
  if (text.id() < table.by_symbol.size() && table.by_symbol[text.id()] != 0) [[likely]] {
    return table.by_symbol[text.id()];
  }
  return look_up(table, text);
}

std::uint32_t EventEncoder::look_up(Table& table, Symbol text) {
  const std::uint32_t id = texts_.intern(text.text(), table.limit).id();
  std::uint32_t& number = at_growing(table.by_text, id);
  if (number == 0 && id != 0) {
    number = ++table.last_number;
    file_.add(4 * field_room + text.text().size(), [&](char* out) {
      return put_message(out, Packet::interned_data, [&](char* interned) {
        return put_message(interned, table.field, [&](char* entry) {
          return put_text(put_number(entry, InternedText::id, number), InternedText::text,
                          text.text());
        });
      });
    });
  }
  if (text.id() != 0) {
    at_growing(table.by_symbol, text.id()) = number;
  }
  return number;
}

template <typename Field>
char* EventEncoder::put_symbol(char* out, Table& table, Symbol text, Field by_number,
                               Field in_full) {
  const std::uint32_t number = number_of(table, text);
  return number != 0 ? put_number(out, by_number, number) : put_text(out, in_full, text.text());
}

inline char* EventEncoder::put_value(char* out, const Arg& arg) {
  constexpr double ns_per_microsecond = 1000;
  switch (arg.type) {
    case Type::integer:
    case Type::timestamp:
      return put_number(out, Annotation::integer, arg.value.u);
    case Type::unsigned_integer:
      return put_number(out, Annotation::unsigned_integer, arg.value.u);
    case Type::real:
      return put_fixed64(out, Annotation::real, arg.value.d);
    case Type::boolean:
      return put_number(out, Annotation::boolean, arg.value.u != 0 ? 1 : 0);
    case Type::handle:
      return put_number(out, Annotation::pointer, arg.value.u);
    case Type::duration:
      return put_fixed64(out, Annotation::real,
                         static_cast<double>(arg.value.i) / ns_per_microsecond);
    default:
      return put_symbol(out, strings_, Symbol(arg.text()), Annotation::string_id,
                        Annotation::string);
  }
}

char* EventEncoder::put(char* out, const Event& event) {
  out = put_symbol(out, categories_, event.category, TrackEvent::category_ids,
                   TrackEvent::categories);
  out = put_symbol(out, names_, event.name, TrackEvent::name_id, TrackEvent::name);
  for (const Arg& arg : event.args) {
    out = put_message(out, TrackEvent::annotations, [&](char* at) {
      return put_value(put_symbol(at, keys_, arg.key, Annotation::name_id, Annotation::name), arg);
    });
  }
  visit_core_args(event, [&](const char* key, std::uint64_t value, Type type) {
    auto known = std::ranges::find(core_keys_, key, &decltype(core_keys_)::value_type::first);
    if (known == core_keys_.end()) {
      known = core_keys_.emplace(known, key, look_up(keys_, Symbol(key)));
    }
    out = put_message(out, TrackEvent::annotations, [&](char* at) {
      at = known->second != 0 ? put_number(at, Annotation::name_id, known->second)
                              : put_text(at, Annotation::name, key);
      return put_number(
          at, type == Type::handle ? Annotation::pointer : Annotation::unsigned_integer, value);
    });
  });
  if (event.flow == timeline::Flow::end) {
    out = put_fixed64(out, TrackEvent::terminating_flow_ids, flow_id(event, event.arrow));
  }
  for (unsigned arrow = 0; event.flow == timeline::Flow::start && arrow <= event.arrow; ++arrow) {
    out = put_fixed64(out, TrackEvent::flow_ids, flow_id(event, arrow));
  }
  return out;
}

}  // namespace tracebay::exporting::perfetto
