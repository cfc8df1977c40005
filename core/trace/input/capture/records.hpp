// Walks a capture file's records in order of sequence, with their times mapped and judged.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/trace/input/capture/capture_file.hpp"
#include "core/trace/input/capture/captures.hpp"
#include "core/trace/timeline/kernel_kinds.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::timeline {

// A program may well put a counter into each name or key of its annotations.
inline constexpr std::uint32_t annotation_symbols = Symbols::max_id / 8;

// Where the ranges go that belong to no thread. It lies above all Linux ids.
inline constexpr std::uint32_t detached_thread = 4'999'999;

// Why a record is left out.
enum class Fault : std::uint8_t {
  none,
  malformed,
  unknown_shape,
  unset_time,
  reversed,
  unsampled_clock,
  too_long,
  outside,
};

std::string_view describe(Fault fault);

// Kinds that a later version may add are "other".
inline Kind kind_of(std::uint32_t number) {
  return number <= TRACEBAY_KIND_RANGE ? static_cast<Kind>(number) : Kind::other;
}

// A plugin's record, an annotation, a scope or a link.
struct Record {
  capture::Entry entry;
  std::uint64_t ordinal = 0;                // Rises along the walk, and is the same in each walk.
  const capture::Schema* schema = nullptr;  // Only for a plugin's record.
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::uint64_t correlation = 0;
  std::uint64_t id = 0;     // Of a range or a scope.
  std::uint32_t place = 0;  // A track's id, or a Linux thread id.
  std::uint16_t source = 0;
  Kind kind = Kind::other;
  Kind named_kind = Kind::kernel;  // On a device: what a kernel of its name is.
  Shape shape = Shape::slice;
  Flow flow = Flow::none;
  bool on_device = false;
  bool is_table_row = false;
  bool is_in_flight = false;  // An annotation that had not ended.
  Fault fault = Fault::none;

  [[nodiscard]] bool is_scope() const { return entry.type() == capture::EntryType::scope; }
  [[nodiscard]] const capture::LinkEntry* link() const {
    return entry.type() == capture::EntryType::link ? entry.as<capture::LinkEntry>() : nullptr;
  }
  [[nodiscard]] bool is_operator() const {
    return shape == Shape::slice &&
           (schema != nullptr ? schema->category == operator_category : kind == Kind::other);
  }
  [[nodiscard]] bool is_event() const {
    return fault == Fault::none && !is_table_row &&
           (schema != nullptr || entry.type() == capture::EntryType::annotation);
  }
};

class RecordWalk {
public:
  RecordWalk(capture::CaptureFile& file, const std::optional<SessionWindow>& window,
             const KernelKinds& kernel_kinds);

  // For counting: records are judged as ever, but may then lack their times and their true kind.
  void skip_times();

  // Null at the end. The record, and each text of this class, lives until the next call.
  const Record* next();

  [[nodiscard]] double progress() const;

  // A string of the current chunk, as valid UTF-8.
  [[nodiscard]] const std::string_view* string(std::uint64_t id) const;
  [[nodiscard]] bool name_starts_with(std::string_view text) const;
  // The ids of the strings that are the current record's frames, the innermost first.
  [[nodiscard]] std::span<const std::uint32_t> stack() const {
    return stacked_ordinal_ == record_.ordinal ? stack_ : std::span<const std::uint32_t>();
  }
  Symbol name(Symbols& symbols);
  // Whether the current record's name or one of its values stands in for a text that found no room.
  [[nodiscard]] bool has_unkept_text() const { return !unkept_ids_.empty() && uses_unkept_id(); }
  // How many of a source's strings and annotations' texts so far were not UTF-8.
  [[nodiscard]] std::uint64_t repaired_texts(std::size_t source) const { return repairs_[source]; }

  // A time of the current record's clock.
  [[nodiscard]] std::int64_t to_unix(std::uint64_t time) const {
    return file_.clocks().to_unix(record_.schema->clock, time, chunk_end_);
  }

private:
  struct Interval {
    std::int64_t from;
    std::int64_t to;
  };

  struct String {
    std::string_view text;
    Symbol symbol;
    Kind kernel_kind = Kind::other;  // Until it is needed.
  };

  // The readings of a clock that lie within the recording.
  struct SoundTimes {
    std::uint64_t from = 1;
    std::uint64_t to = 0;
  };

  bool next_chunk();
  bool read(const capture::Entry& entry);
  void read_string(const capture::Entry& entry);
  void read_stack(const capture::Entry& entry);
  Fault read_record(const capture::RecordEntry& entry);
  Fault read_annotation(const capture::AnnotationEntry& entry);
  Fault read_in_flight(std::uint64_t start);
  Fault read_times(std::uint32_t clock, std::uint64_t start, std::uint64_t end);
  bool in_session();
  Kind kernel_kind(std::uint32_t name);
  [[nodiscard]] bool uses_unkept_id() const;

  capture::CaptureFile& file_;
  const KernelKinds& kernel_kinds_;
  const capture::Catalog& catalog_;
  Interval recorded_;
  std::optional<Interval> session_;
  bool skips_times_ = false;
  std::array<SoundTimes, TRACEBAY_CLOCK_MONOTONIC_RAW + 1> sound_times_;  // By clock.

  std::size_t next_chunk_ = 0;
  capture::IndexedChunk chunk_{};
  std::int64_t chunk_end_ = 0;
  capture::CaptureFile::Reader chunks_{file_};
  capture::EntryCursor cursor_;
  capture::IdMap<String> strings_;
  Batch repaired_;  // Holds the chunk's texts that were not UTF-8.
  capture::IdMap<bool> repaired_ids_;
  capture::IdMap<Kind> kinds_by_name_;
  std::vector<std::uint64_t> repairs_;     // By source.
  std::vector<std::uint32_t> unkept_ids_;  // Of the current chunk.
  std::span<const std::uint32_t> stack_;
  bool stack_is_waiting_ = false;
  std::uint64_t stacked_ordinal_ = 0;
  Record record_;
};

// The text itself, or a repaired copy in the batch.
std::string_view as_utf8(std::string_view text, Batch& batch);

}  // namespace tracebay::timeline
