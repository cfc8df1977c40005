#include "core/trace/export/ranks/edit.hpp"

#include <algorithm>

#include "core/support/text.hpp"
#include "core/trace/timeline/selection.hpp"

namespace tracebay::exporting::tools {

using timeline::Arg;
using timeline::Event;
using timeline::Kind;
using timeline::Symbol;

void Edit::keep(const Arg& original) {
  if (event_.shape != timeline::Shape::counter && event_.find(original.key.text()) == nullptr) {
    batch_.add_arg(event_, original);
  }
}

void Edit::change(std::string_view key, Symbol& text, std::string_view value) {
  if (text != value) {
    keep(Arg::string(Symbol(key), text.text()));
    text = Symbol(batch_.keep(value));
  }
}

void Edit::change(std::string_view key, std::int64_t& number, std::int64_t value) {
  if (number != value && number >= 0) {
    keep(Arg::integer(Symbol(key), number));
  }
  number = value;
}

void Edit::change(std::string_view key, std::uint64_t& id, std::uint64_t value) {
  if (id != value) {
    keep(Arg::unsigned_integer(Symbol(key), id));
    id = value;
  }
}

void Edit::name(std::string_view name) { change("original name", event_.name, name); }

void Edit::category(std::string_view category) {
  change("original cat", event_.category, category);
}

void Edit::stream(std::int64_t stream) { change("original stream", event_.stream, stream); }

void Edit::device(std::int64_t device) { change("original device", event_.device, device); }

void Edit::correlation(std::uint64_t correlation) {
  change("original correlation", event_.correlation, correlation);
}

void Edit::external_id(std::uint64_t id) { change("original External id", event_.external_id, id); }

void Edit::times(std::int64_t start, std::int64_t end) {
  if (start == event_.start && end == event_.end) {
    return;
  }
  keep({Symbol("original ts"), timeline::Type::timestamp, false, false, 0, {.i = event_.start}});
  keep({Symbol("original dur"),
        timeline::Type::duration,
        false,
        false,
        0,
        {.i = event_.duration()}});
  event_.start = start;
  event_.end = end;
}

void Edit::lower_words(std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    std::size_t at = event_.name.text().find(word);
    if (at == std::string_view::npos) {
      continue;
    }
    std::string text(event_.name.text());
    for (; at != std::string::npos; at = text.find(word, at + word.size())) {
      text.replace(at, word.size(), trimmed_lower(word));
    }
    name(text);
  }
}

void Edit::set_aside(std::string_view key) {
  for (Arg& arg : event_.args) {
    if (arg.key == key) {
      arg.key = Symbol(batch_.keep("original " + std::string(key)));
    }
  }
}

std::string_view work_category(Kind kind) {
  switch (kind) {
    case Kind::copy:
      return "gpu_memcpy";
    case Kind::fill:
      return "gpu_memset";
    default:
      return "kernel";
  }
}

bool is_call(const Event& event) {
  return !event.on_device() && event.shape == timeline::Shape::slice &&
         (event.kind == Kind::runtime || event.kind == Kind::driver || event.kind == Kind::sync ||
          event.launch != 0);
}

void hide_false_step(timeline::Batch& batch, Event& event) {
  if (!step_number(event)) {
    Edit(batch, event).lower_words({"ProfilerStep"});
  }
}

void hide_missing_bandwidth(timeline::Batch& batch, Event& event) {
  constexpr std::string_view key = "memory bandwidth (GB/s)";
  if (const Arg* arg = event.find(key); arg != nullptr && arg->type == timeline::Type::text) {
    Edit(batch, event).set_aside(key);
  }
}

}  // namespace tracebay::exporting::tools
