#include "core/trace/input/capture/records.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <span>
#include <utility>

#include "core/support/text.hpp"
#include "core/trace/input/capture/arrays.hpp"

namespace tracebay::timeline {
namespace {

using capture::EntryType;

// A vendor's stamps may stray this far from the window, besides its clock's known error.
constexpr std::int64_t window_slack = 1'000'000;
constexpr std::int64_t max_clock_slack = 1'000'000'000;
// How long after a joined session its last records may be handed over.
constexpr std::int64_t delivery_grace = 100'000'000;

std::int64_t clock_slack(const capture::CaptureFile& file) {
  std::int64_t slack = 0;
  for (const capture::SourceCounts& counts : file.counts()) {
    slack = std::max(slack, counts.clock_error.value_or(0));
  }
  return std::min(slack, max_clock_slack);
}

}  // namespace

std::string_view describe(Fault fault) {
  switch (fault) {
    case Fault::unknown_shape:
      return "unknown kind of record";
    case Fault::unset_time:
      return "incomplete, time not set";
    case Fault::reversed:
      return "incomplete, ends before it starts";
    case Fault::unsampled_clock:
      return "clock never sampled";
    case Fault::too_long:
      return "longer than the whole window";
    case Fault::outside:
      return "outside the window";
    default:
      return "malformed";
  }
}

std::string_view as_utf8(std::string_view text, Batch& batch) {
  return is_utf8(text) ? text : batch.keep(valid_utf8(text));
}

RecordWalk::RecordWalk(capture::CaptureFile& file, const std::optional<SessionWindow>& window,
                       const KernelKinds& kernel_kinds)
    : file_(file),
      kernel_kinds_(kernel_kinds),
      catalog_(file.catalog()),
      repairs_(catalog_.sources.size()) {
  file.chunks().rewind();
  const std::int64_t slack = clock_slack(file);
  const std::int64_t stopped = file.stopped() + (file.has_end() ? 0 : capture::unended_grace);
  recorded_ = {std::max(file.started() - slack - window_slack, -capture::time_limit),
               std::min(stopped + slack + window_slack, capture::time_limit - 1)};
  if (window) {
    session_ = {file.clocks().to_unix(TRACEBAY_CLOCK_MONOTONIC, window->from) - slack,
                file.clocks().to_unix(TRACEBAY_CLOCK_MONOTONIC, window->to) + slack};
    if (!file.has_end()) {
      recorded_.to = std::max(recorded_.to, std::min(session_->to, capture::time_limit - 1));
    }
  }
}

// Each of the host's clocks maps to Unix time without ever going back, unless it was stepped.
void RecordWalk::skip_times() {
  skips_times_ = !session_ && !file_.clocks().wall_clock_stepped();
  const std::ranges::iota_view<std::int64_t, std::int64_t> readings(1, capture::time_limit);
  for (std::uint32_t clock = 0; skips_times_ && clock < sound_times_.size(); ++clock) {
    const auto first_from = [&](std::int64_t time) {
      return static_cast<std::uint64_t>(
          *std::ranges::partition_point(readings, [&](std::int64_t reading) {
            return file_.clocks().to_unix(clock, static_cast<std::uint64_t>(reading)) < time;
          }));
    };
    sound_times_[clock] = {first_from(recorded_.from), first_from(recorded_.to) - 1};
  }
}

[[gnu::flatten]] const Record* RecordWalk::next() {
  do {
    while (const capture::Entry entry = cursor_.next()) {
      if (read(entry) && (!session_ || in_session())) {
        return &record_;
      }
    }
  } while (next_chunk());
  return nullptr;
}

double RecordWalk::progress() const {
  return static_cast<double>(next_chunk_) /
         static_cast<double>(std::max<std::uint64_t>(file_.chunk_count(), 1));
}

[[gnu::noinline]] bool RecordWalk::next_chunk() {
  while (const capture::IndexedChunk* next = file_.chunks().peek()) {
    chunk_ = *next;
    file_.chunks().pop();
    ++next_chunk_;
    chunk_end_ = chunk_.written == 0
                     ? capture::time_limit
                     : file_.clocks().to_unix(TRACEBAY_CLOCK_MONOTONIC, chunk_.written);
    if (!session_ || chunk_end_ >= session_->from) {
      cursor_ = capture::EntryCursor(chunks_.read(chunk_));
      strings_.clear();
      repaired_.clear();
      unkept_ids_.clear();
      stack_is_waiting_ = false;
      return true;
    }
  }
  return false;
}

bool RecordWalk::read(const capture::Entry& entry) {
  if (entry.header().source >= catalog_.sources.size()) {
    return false;
  }
  // Member by member: a temporary would be stored in pieces and loaded whole, which stalls.
  static constexpr Record blank;
  record_ = blank;
  record_.entry = entry;
  record_.ordinal = (next_chunk_ << 32U) | cursor_.offset();
  record_.place = chunk_.thread;
  record_.source = entry.header().source;
  if (stack_is_waiting_ &&
      (entry.type() == EntryType::record || entry.type() == EntryType::annotation)) [[unlikely]] {
    stack_is_waiting_ = false;
    stacked_ordinal_ = record_.ordinal;
  }
  switch (entry.type()) {
    case EntryType::stack:
      read_stack(entry);
      return false;
    case EntryType::string:
      read_string(entry);
      return false;
    case EntryType::record:
      if (const auto* record = entry.as<capture::RecordEntry>()) {
        record_.fault = read_record(*record);
        return true;
      }
      return false;
    case EntryType::annotation:
      if (const auto* annotation = entry.as<capture::AnnotationEntry>()) {
        record_.fault = read_annotation(*annotation);
        return true;
      }
      return false;
    case EntryType::scope:
      if (const auto* scope = entry.as<capture::ScopeEntry>()) {
        record_.id = scope->id;
        return read_times(capture::Clocks::host_ticks, scope->start, scope->end) == Fault::none;
      }
      return false;
    case EntryType::link:
      return entry.as<capture::LinkEntry>() != nullptr;
    default:
      return false;
  }
}

void RecordWalk::read_string(const capture::Entry& entry) {
  const auto text = entry.text<capture::DefinitionEntry>();
  if (!text) {
    return;
  }
  const std::uint32_t id = entry.as<capture::DefinitionEntry>()->id;
  const std::string_view valid = as_utf8(*text, repaired_);
  strings_[id] = {valid};
  if (valid.data() != text->data() && !std::exchange(repaired_ids_[id], true)) {
    ++repairs_[record_.source];
  }
  if (valid == capture::unkept_text && std::ranges::count(unkept_ids_, id) == 0 &&
      unkept_ids_.size() < catalog_.sources.size()) {
    unkept_ids_.push_back(id);
  }
}

void RecordWalk::read_stack(const capture::Entry& entry) {
  if (const auto* stack = entry.as<capture::StackEntry>()) {
    const std::size_t room = entry.after<capture::StackEntry>().size() / sizeof(std::uint32_t);
    stack_ = {reinterpret_cast<const std::uint32_t*>(stack + 1),
              std::min({std::size_t{stack->count}, room, capture::max_stack_depth})};
    stack_is_waiting_ = true;
  }
}

bool RecordWalk::uses_unkept_id() const {
  if (record_.schema == nullptr) {
    return false;
  }
  const auto* entry = record_.entry.as<capture::RecordEntry>();
  const auto is_unkept = [&](std::uint64_t id) { return std::ranges::count(unkept_ids_, id) != 0; };
  return is_unkept(entry->name) ||
         std::ranges::any_of(record_.schema->fields, [&](const capture::Field& field) {
           const std::span values(reinterpret_cast<const std::uint64_t*>(entry + 1) + field.slot,
                                  std::max(field.length, 1U));
           return field.type == TRACEBAY_TYPE_STRING && std::ranges::any_of(values, is_unkept);
         });
}

Fault RecordWalk::read_record(const capture::RecordEntry& entry) {
  const capture::Schema* schema = catalog_.schemas.find(entry.schema);
  if (schema == nullptr || entry.header.size < sizeof entry + std::size_t{8} * schema->slot_count ||
      (entry.name != 0 && strings_.find(entry.name) == nullptr)) {
    return Fault::malformed;
  }
  if (schema->shape > TRACEBAY_SHAPE_ROW || schema->place > TRACEBAY_ON_DEVICE) {
    return Fault::unknown_shape;
  }
  record_.schema = schema;
  if (schema->shape == TRACEBAY_SHAPE_ROW) {
    record_.is_table_row = true;
    return Fault::none;
  }
  record_.kind = kind_of(schema->kind);
  record_.shape = static_cast<Shape>(schema->shape);
  record_.on_device = schema->place == TRACEBAY_ON_DEVICE;
  record_.correlation = record_.shape == Shape::counter ? 0 : entry.correlation;
  if (record_.shape == Shape::slice && schema->flow <= TRACEBAY_FLOW_END) {
    record_.flow = static_cast<Flow>(schema->flow);
  }
  if (record_.on_device) {
    const capture::Track* track = catalog_.tracks.find(entry.track);
    if (track == nullptr || catalog_.device_ids.find(track->device) == nullptr) {
      return Fault::malformed;
    }
    record_.named_kind = skips_times_ ? Kind::kernel : kernel_kind(entry.name);
    record_.kind = record_.kind == Kind::kernel ? record_.named_kind : record_.kind;
  }
  if (entry.track != 0 || record_.on_device) {
    record_.place = entry.track;
  }
  if (!file_.clocks().knows(schema->clock)) {
    return Fault::unsampled_clock;
  }
  return read_times(schema->clock, entry.start, entry.end);
}

Kind RecordWalk::kernel_kind(std::uint32_t name) {
  String* string = strings_.find(name);
  if (string == nullptr) {
    return Kind::kernel;
  }
  if (string->kernel_kind == Kind::other) [[unlikely]] {
    Kind& known = kinds_by_name_[name];
    string->kernel_kind = known = known == Kind::other ? kernel_kinds_.of(string->text) : known;
  }
  return string->kernel_kind;
}

Fault RecordWalk::read_annotation(const capture::AnnotationEntry& entry) {
  capture::AnnotationParts parts(record_.entry);
  const auto take_text = [&](std::uint64_t length) {
    const std::string_view text = parts.text(length);
    if (std::ranges::any_of(text, [](char byte) { return (byte & 0x80) != 0; }) && !is_utf8(text)) {
      ++repairs_[record_.source];
    }
  };
  take_text(entry.name_length);
  for (unsigned index = 0; index < entry.arg_count && parts.intact(); ++index) {
    const capture::AnnotationArg arg = parts.arg();
    take_text(arg.key_length);
    if (arg.type == TRACEBAY_TYPE_ARRAY) {
      const auto repairs = check_array(parts.text(arg.value));
      if (!repairs) {
        return Fault::malformed;
      }
      repairs_[record_.source] += *repairs;
    }
    take_text(arg.type == TRACEBAY_TYPE_STRING ? arg.value : 0);
  }
  if (!parts.intact()) {
    return Fault::malformed;
  }
  if (entry.shape > TRACEBAY_SHAPE_COUNTER) {
    return Fault::unknown_shape;
  }
  record_.kind = kind_of(entry.kind);
  record_.shape = static_cast<Shape>(entry.shape);
  record_.id = record_.kind == Kind::range && record_.shape == Shape::slice ? entry.id : 0;
  if (record_.kind == Kind::range && record_.shape == Shape::slice && entry.id == 0) {
    record_.place = detached_thread;
  }
  if (capture::is_in_flight(entry)) [[unlikely]] {
    return read_in_flight(entry.start);
  }
  // Two cores' counters can differ by a few ticks, which a very short range then shows.
  return read_times(capture::Clocks::host_ticks, entry.start, std::max(entry.start, entry.end));
}

// Work that may not have begun must not pass for time on the device, so it shows as a wait.
Fault RecordWalk::read_in_flight(std::uint64_t start) {
  record_.is_in_flight = true;
  if (record_.kind == Kind::kernel) {
    record_.kind = Kind::sync;
    record_.place = detached_thread;
  }
  const Fault fault = read_times(capture::Clocks::host_ticks, start, start);
  record_.end = std::max(record_.start, file_.last_moment());
  return fault;
}

Fault RecordWalk::read_times(std::uint32_t clock, std::uint64_t start, std::uint64_t end) {
  if (record_.shape != Shape::slice) {
    end = start;
  }
  if (clock < sound_times_.size() && sound_times_[clock].from <= start && start <= end &&
      end <= sound_times_[clock].to) {
    return Fault::none;
  }
  if (start == 0 || end == 0) {
    return Fault::unset_time;
  }
  record_.start = file_.clocks().to_unix(clock, start, chunk_end_);
  record_.end = file_.clocks().to_unix(clock, end, chunk_end_);
  if (record_.end < record_.start) {
    return Fault::reversed;
  }
  if (record_.start >= recorded_.from && record_.end <= recorded_.to) {
    return Fault::none;
  }
  return record_.end - record_.start > recorded_.to - recorded_.from ? Fault::too_long
                                                                     : Fault::outside;
}

bool RecordWalk::in_session() {
  if (record_.entry.type() == EntryType::link) {
    return true;
  }
  const bool overlaps = record_.end >= session_->from && record_.start <= session_->to;
  if (record_.entry.type() == EntryType::scope) {
    return overlaps;
  }
  if (record_.is_event()) {
    if (record_.start >= session_->from && record_.end <= session_->to) {
      return true;
    }
    // A range around the session is the recording's, but work across its edge would be missed.
    record_.fault = Fault::outside;
    return overlaps && record_.on_device;
  }
  // What has no usable time belongs to the session during which it was handed over.
  return file_.clocks().to_unix(TRACEBAY_CLOCK_MONOTONIC, chunk_.opened) <=
         session_->to + delivery_grace;
}

const std::string_view* RecordWalk::string(std::uint64_t id) const {
  const String* found = id > std::numeric_limits<std::uint32_t>::max()
                            ? nullptr
                            : strings_.find(static_cast<std::uint32_t>(id));
  return found == nullptr ? nullptr : &found->text;
}

bool RecordWalk::name_starts_with(std::string_view text) const {
  if (record_.schema == nullptr) {
    const std::uint32_t length = record_.entry.as<capture::AnnotationEntry>()->name_length;
    return capture::AnnotationParts(record_.entry).text(length).starts_with(text);
  }
  const std::string_view* name = string(record_.entry.as<capture::RecordEntry>()->name);
  return name != nullptr && name->starts_with(text);
}

Symbol RecordWalk::name(Symbols& symbols) {
  if (record_.schema == nullptr) {
    const std::uint32_t length = record_.entry.as<capture::AnnotationEntry>()->name_length;
    return symbols.intern(as_utf8(capture::AnnotationParts(record_.entry).text(length), repaired_),
                          annotation_symbols);
  }
  String* found = strings_.find(record_.entry.as<capture::RecordEntry>()->name);
  if (found == nullptr) {
    return {};
  }
  if (found->symbol.text().empty()) {
    found->symbol = symbols.intern(found->text);
  }
  return found->symbol;
}

}  // namespace tracebay::timeline
