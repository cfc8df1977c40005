// The capture's layout on disk. docs/capture-format.md is its specification.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tracebay::capture {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::uint32_t format_version = 2;
inline constexpr std::string_view file_suffix = ".tbcap";
inline constexpr std::string_view pool_suffix = ".tbpool";
inline constexpr std::string_view request_name = "request.tbask";

using Magic = std::array<char, 8>;
inline constexpr Magic file_magic{'T', 'R', 'A', 'C', 'E', 'B', 'A', 'Y'};
inline constexpr Magic pool_magic{'T', 'B', 'A', 'Y', 'P', 'O', 'O', 'L'};
inline constexpr Magic request_magic{'T', 'B', 'A', 'Y', 'A', 'S', 'K', '1'};
inline constexpr Magic chunk_magic{'\xf1', 'T', 'B', 'C', 'H', 'N', 'K', '\x1f'};

// Stands in for a string that found no room.
inline constexpr std::string_view unkept_text = "(text not kept)";

inline constexpr std::size_t max_text_size = std::size_t{1} << 20;
inline constexpr std::size_t max_chunk_size = std::size_t{64} << 20;
// Of a packed chunk's entries. It bounds the work that a few bytes can cause.
inline constexpr std::size_t max_packed_size = std::size_t{1} << 20;

// Starts the name of a step, and is followed by its number.
inline constexpr std::string_view step_prefix = "ProfilerStep#";

// Every struct, entry and chunk starts at a multiple of 8.
constexpr std::size_t padded(std::size_t size) { return (size + 7) & ~std::size_t{7}; }

// The host's clocks at one moment. All zero if it was not taken.
struct ClockSample {
  std::uint64_t ticks;  // The host's fast clock, which stamps annotations.
  std::uint64_t monotonic_raw;
  std::uint64_t monotonic;
  std::uint64_t realtime;
};

// Followed by `info_size` bytes of JSON that describe the process, padded with spaces:
// {"pid", "program", "host", "rank", "world_size", "sources": [{"name", "version"}...]}.
// rank and world_size are there only if a launcher gave them. Source 0 is "host". A segment of a
// ring adds {"segment", "opened": CLOCK_MONOTONIC, "before": [records of each source...]}.
struct FileHeader {
  Magic magic;
  std::uint64_t checksum;  // XXH3-64 of all that follows it, to the end of the JSON.
  std::uint32_t version;
  std::uint32_t info_size;
  ClockSample started;  // The start of the session's window.
};

// Followed by `size` bytes: in the pool and in format 1 its entries, and otherwise a ChunkFront,
// its index and its payload. A chunk defines each id before it uses it.
struct ChunkHeader {
  Magic magic;
  std::uint64_t checksum;  // XXH3-64 of all that follows it, up to the payload if there is one.
  std::uint64_t sequence;  // From 1, in the order chunks were begun; not that of the file.
  std::uint32_t size;      // In the pool, the committed length.
  std::uint32_t thread;    // The Linux thread that filled it.
  ClockSample opened;
  ClockSample written;  // Zero in the pool.
};

enum class EntryType : std::uint16_t {
  string = 1,
  schema = 2,
  device = 3,
  track = 4,
  clock = 5,
  clock_reading = 6,
  record = 7,
  annotation = 8,
  scope = 9,
  link = 10,
  note = 11,
  stack = 12,
};

enum class Coding : std::uint16_t { raw = 0, packed = 1 };

// It has entries that the index does not cover, and that no earlier chunk of its file repeats.
inline constexpr std::uint16_t chunk_has_news = 1;
// A string starts as a step's name does, so a plugin's record may be a step.
inline constexpr std::uint16_t chunk_names_steps = 2;

struct ChunkFront {
  std::uint64_t payload_checksum;
  std::uint32_t payload_size;  // Without its padding.
  std::uint32_t entries_size;
  std::uint32_t line_count;
  Coding coding;
  std::uint16_t flags;
};

inline constexpr std::uint32_t steps_group = 1;

// What a chunk holds of one type, source and group.
struct IndexLine {
  std::uint32_t group;  // A record's schema, a link's scope, steps_group for steps, or 0.
  EntryType type;
  std::uint16_t source;
  std::uint32_t count;
  std::uint32_t reversed;  // How many end before they start.
  std::uint64_t first;     // The bounds of their times, on their own clock.
  std::uint64_t last;
  std::uint64_t low;  // The bounds of their correlations other than 0, or of the steps' numbers.
  std::uint64_t high;
};

struct EntryHeader {
  std::uint32_t size;  // Of the whole entry, a multiple of 8.
  EntryType type;
  std::uint16_t source;  // Index into the header's sources.
};

// Defines an id, which is unique in its file and never changes. Followed by `length` bytes: the
// text of a string, or JSON for the other types:
//   schema {"kind","shape","place","flow","clock","work","category",
//           "fields":[{"key","type","flags","length","unit"}...]}
//   device {"index","name","label","properties":{...}}
//   track  {"device": id,"stream","flags","tid","spare_tids","sort_index","name","lane_name"}
//   clock  {"name","ticks_per_second","bits"}
// Numbers are those of the plugin ABI. A unit, bits, and a track's name and lane_name may be
// missing. Here and in notes, "repaired" counts the texts that were not UTF-8, if there were any.
struct DefinitionEntry {
  EntryHeader header;
  std::uint32_t id;
  std::uint32_t length;
};

inline constexpr std::uint32_t first_definition_id = 16;  // Below it lie the POSIX clocks.

struct ClockReadingEntry {
  EntryHeader header;
  std::uint32_t clock;
  std::uint32_t reserved;
  std::uint64_t ticks;
  std::uint64_t raw_before;
  std::uint64_t raw_after;
};

// A plugin's record, followed by its 8-byte values. A string's value is its id.
struct RecordEntry {
  EntryHeader header;
  std::uint32_t schema;
  std::uint32_t name;
  std::uint32_t track;  // A track's id or, on a thread, that thread's Linux id.
  std::uint32_t absent;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t correlation;
};

// A record that the host timed in ticks, on its chunk's thread, written when it ends: a range, an
// instant, a counter or a stall. A slice of the kind "other" is an operator, and a range without an
// id belongs to no thread. Followed by its padded name, then its arguments.
//
// A slice that ends at 0 was still in flight. Its kind may then also be "runtime", for a vendor's
// call, or "kernel", for a track's oldest unfinished work, whose first argument names the track.
struct AnnotationEntry {
  EntryHeader header;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t id;  // A range's id; otherwise 0.
  std::uint32_t name_length;
  std::uint16_t arg_count;
  std::uint8_t kind;
  std::uint8_t shape;
};

// Followed by its padded key and, for a string or an array, by `value` padded bytes.
struct AnnotationArg {
  std::uint64_t value;
  std::uint32_t key_length;
  std::uint32_t type;
};

// Followed by its values: 8 bytes for a number, the length and the padded text for a string, or
// another of these.
struct ArrayHeader {
  std::uint32_t type;
  std::uint32_t count;
};

inline constexpr int max_array_depth = 4;
inline constexpr std::size_t max_stack_depth = 64;

// The stack of the next record or annotation in its chunk. Followed by the 4-byte ids of `count`
// strings, the innermost frame first, and padding.
struct StackEntry {
  EntryHeader header;
  std::uint32_t count;
  std::uint32_t reserved;
};

// An operator id was pushed on the chunk's thread from start to end, in ticks.
struct ScopeEntry {
  EntryHeader header;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t id;
};

struct LinkEntry {
  EntryHeader header;
  std::uint64_t correlation;
  std::uint64_t framework_id;
  std::uint32_t scope;
  std::uint32_t reserved;
};

// Followed by `length` bytes of JSON about the entry's source. Notes may repeat, and of two about
// the same thing the higher revision holds. By "type":
//   state    {"state": a tracebay_status, "reason"}
//   notice   {"text"}
//   metadata {"key","value"}
//   thread   {"tid","name"}
//   device   as a device's definition, so that idle devices are known too
//   loss     {"reason","count"}, the total so far; the highest count holds
//   pause    {"from","to"} on CLOCK_MONOTONIC. "to" is 0 until it has ended
//   alive    {"clock": as in "stopped","running","paused","step","unseen_threads"}
//   end      {"stopped": [ticks, monotonic_raw, monotonic, realtime],
//             "written": [records of each source...]}
// Records and annotations count as records; other entries do not.
struct NoteEntry {
  EntryHeader header;
  std::uint32_t revision;
  std::uint32_t length;
};

// A loss total that outlives the process. Unused while `count` is 0.
struct PoolLoss {
  std::uint64_t count;
  std::uint16_t source;
  std::array<char, 118> reason;  // Ends in NUL.
};

// The pool file starts with this. From format 2 on, the Board lies at board_offset. At `first_slot`
// follow `slot_count` slots of `slot_size` bytes,
// each a chunk without a checksum. A slot whose sequence is 0, or is in the main file, is spent.
struct PoolHeader {
  Magic magic;
  std::uint32_t version;
  std::uint32_t first_slot;
  std::uint32_t slot_size;
  std::uint32_t slot_count;
  std::array<PoolLoss, 63> losses;
};

// A thread's open spans.
struct Desk {
  struct Ended {
    std::uint64_t id;
    std::uint64_t ticks;
  };

  std::uint32_t thread;         // 0 if the desk is free.
  std::uint32_t size;           // The committed length of the entries.
  std::array<Ended, 32> ended;  // The latest of its ranges that other threads have ended.
  alignas(8) std::array<std::byte,
                        3576> entries;  // Annotations and scopes without an end, outermost first.
};

// The oldest unfinished work of a track. Its texts end in NUL.
struct AwaitedWork {
  std::uint64_t since;  // In ticks. 0 if the slot is free.
  std::array<char, 64> track;
  std::array<char, 440> name;
};

struct BoardHead {
  std::uint32_t bell;      // A futex. Waking it has the process look for a request at once.
  std::uint32_t segment;   // The one being written; 0 outside a ring.
  std::uint64_t taken;     // The latest request that it has seen,
  std::uint64_t answered;  // and the latest that it has carried out.
  std::uint64_t step;      // One more than the present step's number; 0 if there is none.
  std::uint32_t paused;
  std::uint32_t unseen_threads;  // Those that found no desk.
  std::uint64_t calls_from;      // In ticks. An earlier call may have ended unseen, in a pause.
  std::uint64_t beats;
  std::array<ClockSample, 2> alive;  // The latest is at beats % 2.
};

// What is in flight, where others can read it while the process is hung, stopped or dead.
struct Board {
  BoardHead head;
  std::array<AwaitedWork, 32> work;
  std::array<Desk, 64> desks;
};

inline constexpr std::size_t board_offset = 8192;
static_assert(sizeof(PoolHeader) <= board_offset && sizeof(Desk) == 4096);

// The whole of a folder's request file, which is replaced by renaming. Times are Unix ns.
struct Request {
  Magic magic;
  std::uint64_t at;         // When it was made. Each request has the processes flush.
  std::uint64_t window_at;  // When the members below were asked for; 0 if never.
  std::uint64_t records;    // 1 to record, 0 to pause.
  std::uint64_t until;      // If not 0, it pauses at this time,
  std::uint64_t steps;      // or after this many steps.
};

}  // namespace tracebay::capture
