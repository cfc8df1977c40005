#include "core/host/writer/record_entry.hpp"

#include <new>

#include "core/host/writer/host_clock.hpp"
#include "core/support/process.hpp"

namespace tracebay::capture {
namespace {

// The id is read from the entry, which keeps it even while the string is being forgotten.
std::uint32_t id_of(const Definition& definition) {
  return reinterpret_cast<const DefinitionEntry*>(definition.entry.data())->id;
}

void define(Chunk& chunk, const Definition& definition) {
  if (!chunk.defines(id_of(definition))) [[unlikely]] {
    if (definition.parent != nullptr) {
      define(chunk, *definition.parent);
    }
    chunk.append(definition.entry);
    chunk.mark_defined(id_of(definition));
    definition.used_in.store(chunk.header().sequence, std::memory_order_relaxed);
  }
}

// The definitions that one record refers to.
class References {
public:
  References(Definitions& definitions, std::uint16_t source)
      : definitions_(definitions), source_(source) {}

  // Gives what is wrong with the record, or null.
  const char* resolve(const tracebay_record& record) {
    count_ = 0;
    has_stand_ins_ = false;
    if (!add(record.schema, EntryType::schema)) {
      return "a record had an unknown schema";
    }
    if (!add(record.name, EntryType::string)) {
      return "a record had an unknown name";
    }
    if (layout().on_device && !add(record.track, EntryType::track)) {
      return "a record had an unknown track";
    }
    if (layout().value_count != 0 && record.values == nullptr) {
      return "a record had no values";
    }
    for (const auto [field, slot] : layout().texts) {
      if ((record.absent >> field & 1U) == 0 && !add(record.values[slot].u, EntryType::string)) {
        return "a record had an unknown string";
      }
    }
    return nullptr;
  }

  [[nodiscard]] const RecordLayout& layout() const { return found_[0]->layout; }
  [[nodiscard]] std::span<const Definition* const> all() const { return {found_.data(), count_}; }

  // The room that they need: none if the chunk has them all. Otherwise that of all, since the
  // record may go to another chunk, and since one can push another out of the chunk's cache.
  [[nodiscard]] std::size_t room_needed(const Chunk* chunk, std::size_t record_size) const {
    bool defined = chunk != nullptr && chunk->room() >= record_size;
    for (const Definition* definition : all()) {
      defined = defined && chunk->defines(definition->id.load(std::memory_order_relaxed));
    }
    std::size_t size = 0;
    if (!defined) [[unlikely]] {
      for (const Definition* definition : all()) {
        size += definition->size_with_parent();
      }
    }
    return size;
  }

  // Has the record's copy name the placeholder in place of each forgotten string.
  void use_stand_ins(RecordEntry& entry) const {
    if (has_stand_ins_) [[unlikely]] {
      entry.name = id_of(*found_[1]);
      std::size_t next = layout().on_device ? 3 : 2;
      for (const auto [field, slot] : layout().texts) {
        if ((entry.absent >> field & 1U) == 0) {
          reinterpret_cast<tracebay_value*>(&entry + 1)[slot].u = id_of(*found_[next++]);
        }
      }
    }
  }

private:
  bool add(std::uint64_t id, EntryType type) {
    found_[count_] = definitions_.find(id, type, source_);
    if (found_[count_] == nullptr && type == EntryType::string) [[unlikely]] {
      found_[count_] = definitions_.stand_in_for(id, source_);
      has_stand_ins_ = true;
    }
    return found_[count_++] != nullptr;
  }

  Definitions& definitions_;
  std::uint16_t source_;
  std::size_t count_ = 0;
  bool has_stand_ins_ = false;
  std::array<const Definition*, 3 + TRACEBAY_MAX_VALUES> found_;
};

// Done here, so that an index, a segment of a ring or a snapshot needs nothing that came before it.
[[gnu::noinline]] void unwrap_times(const RecordLayout& layout, RecordEntry& entry,
                                    std::uint64_t emitted_at) {
  if (layout.is_slice && entry.start == 0 && entry.end == 0) {
    return;  // They are unset. One alone may well be a reading.
  }
  WrappingClock& clock = *layout.wrapping_clock;
  entry.end = clock.recent(layout.is_slice ? entry.end : entry.start, emitted_at);
  entry.start = clock.before(entry.end, entry.start);
  for (const auto [field, slot] : layout.timestamps) {
    std::uint64_t& time = reinterpret_cast<tracebay_value*>(&entry + 1)[slot].u;
    time = time != 0 ? clock.before(entry.end, time) : 0;
  }
}

tracebay_status status_of(bool written) { return written ? TRACEBAY_OK : TRACEBAY_FAILED; }

}  // namespace

tracebay_status write_records(const WriteTurn& turn, std::uint16_t source,
                              std::span<const tracebay_record> records) noexcept {
  Capture& capture = turn.capture();
  Producer& producer = turn.producer();
  References references(capture.definitions(), source);
  tracebay_status status = TRACEBAY_OK;
  std::uint64_t emitted_at = 0;  // Read once, since writing may wait.
  for (const tracebay_record& record : records) {
    if (const char* fault = references.resolve(record)) [[unlikely]] {
      capture.drop(source, fault, 1);
      status = TRACEBAY_INVALID_ARGUMENT;
      continue;
    }
    const RecordLayout& layout = references.layout();
    if (layout.wrapping_clock && emitted_at == 0) [[unlikely]] {
      emitted_at = posix_ns(CLOCK_MONOTONIC_RAW);
    }
    const auto size = static_cast<std::uint32_t>(sizeof(RecordEntry) +
                                                 (layout.value_count * sizeof(tracebay_value)));
    if (layout.is_launch && capture.stacks() != nullptr &&
        (record.track == 0 || record.track == producer.thread)) {
      write_stack(turn, size + references.room_needed(nullptr, size));
    }
    const std::size_t definitions_size = references.room_needed(producer.chunk, size);
    const bool written =
        capture.write(producer, source, size + definitions_size, 1,
                      [&](Chunk& chunk) __attribute__((always_inline)) {
                        if (definitions_size != 0) [[unlikely]] {
                          for (const Definition* definition : references.all()) {
                            define(chunk, *definition);
                          }
                        }
                        auto* entry = new (chunk.cursor()) RecordEntry;
                        entry->header = {size, EntryType::record, source};
                        entry->schema = record.schema;
                        entry->name = record.name;
                        entry->track = record.track != 0 ? record.track : producer.thread;
                        entry->absent = record.absent;
                        entry->start = record.start;
                        entry->end = record.end;
                        entry->correlation = record.correlation;
                        if (layout.value_count != 0) {
                          std::memcpy(entry + 1, record.values, size - sizeof *entry);
                        }
                        references.use_stand_ins(*entry);
                        if (layout.wrapping_clock) [[unlikely]] {
                          unwrap_times(layout, *entry, emitted_at);
                        }
                        chunk.commit(chunk.cursor() + size);
                      });
    status = written ? status : TRACEBAY_FAILED;
  }
  return status;
}

void write_stack(const WriteTurn& turn, std::size_t room) noexcept {
  Capture& capture = turn.capture();
  const Capture::StackSource& stacks = *capture.stacks();
  std::array<tracebay_id, max_stack_depth> ids;
  const std::size_t count = std::min(ids.size(), guarded_call<std::size_t>(0, [&] {
                                       return stacks.read(stacks.instance, ids.data(), ids.size());
                                     }));
  std::array<const Definition*, max_stack_depth> frames;
  const std::size_t size = sizeof(StackEntry) + padded(count * sizeof(tracebay_id));
  room += size;
  for (std::size_t index = 0; index < count; ++index) {
    frames[index] = capture.definitions().find(ids[index], EntryType::string, stacks.source);
    if (frames[index] == nullptr) {
      frames[index] = capture.definitions().stand_in_for(ids[index], stacks.source);
      if (frames[index] == nullptr) {
        return capture.drop(stacks.source, "a stack had an unknown string", 1);
      }
      ids[index] = id_of(*frames[index]);
    }
    room += frames[index]->entry.size();
  }
  if (count == 0) {
    return;
  }
  capture.write(turn.producer(), stacks.source, room, 0, [&](Chunk& chunk) {
    for (const Definition* frame : std::span(frames).first(count)) {
      define(chunk, *frame);
    }
    const StackEntry stack{{static_cast<std::uint32_t>(size), EntryType::stack, stacks.source},
                           static_cast<std::uint32_t>(count)};
    chunk.commit(put_padded(put(chunk.cursor(), stack),
                            {reinterpret_cast<const char*>(ids.data()), count * sizeof ids[0]}));
  });
}

tracebay_status write_link(const WriteTurn& turn, std::uint16_t source, std::uint64_t correlation,
                           std::uint32_t scope, std::uint64_t framework_id) noexcept {
  const LinkEntry link{{sizeof link, EntryType::link, source}, correlation, framework_id, scope};
  return status_of(turn.capture().write(turn.producer(), source, sizeof link, 0, [&](Chunk& chunk) {
    chunk.commit(put(chunk.cursor(), link));
  }));
}

tracebay_status write_clock_reading(const WriteTurn& turn, std::uint16_t source,
                                    std::uint32_t clock, std::uint64_t clock_ticks,
                                    std::uint64_t raw_before, std::uint64_t raw_after) noexcept {
  Capture& capture = turn.capture();
  const Definition* definition = capture.definitions().find(clock, EntryType::clock, source);
  if (definition == nullptr || raw_after < raw_before) {
    return TRACEBAY_INVALID_ARGUMENT;
  }
  if (const auto& wrapping = definition->layout.wrapping_clock) {
    clock_ticks = wrapping->sample(clock_ticks, raw_before + (raw_after - raw_before) / 2);
  }
  const ClockReadingEntry reading{{sizeof reading, EntryType::clock_reading, source},
                                  clock,
                                  0,
                                  clock_ticks,
                                  raw_before,
                                  raw_after};
  const std::size_t size = sizeof reading + definition->entry.size();
  return status_of(capture.write(turn.producer(), source, size, 0, [&](Chunk& chunk) {
    define(chunk, *definition);
    chunk.commit(put(chunk.cursor(), reading));
  }));
}

}  // namespace tracebay::capture
