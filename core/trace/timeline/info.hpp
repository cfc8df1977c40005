// What is known of a whole trace before its first event. Its texts are valid UTF-8, except paths.
#pragma once

#include <tracebay/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "core/trace/timeline/event.hpp"

namespace tracebay::timeline {

struct Property {
  std::string key;
  std::string json;  // The value as JSON text.
};

// How far a host's clock was ahead of the one that the trace is on. Its times are moved already.
struct ClockEstimate {
  std::int64_t offset_ns = 0;  // Halfway from its first collective to its last.
  std::int64_t error_ns = 0;
  std::optional<double> drift_ppm;  // None if the collectives are too few or too noisy to tell.
};

struct Process {
  std::int64_t pid = 0;       // As events have it.
  std::int64_t host_pid = 0;  // As its machine had it.
  std::string program;
  std::string host;
  std::optional<std::int64_t> rank;  // Only if a launcher gave one.
  std::optional<std::int64_t> world_size;
  std::string path;  // The first file it was read from.
  // If it was traced in several cycles, when each began but the first. Unix ns, in order.
  std::vector<std::int64_t> later_cycles;
  std::optional<ClockEstimate> clock;
};

using CountByReason = std::map<std::string, std::uint64_t>;

std::uint64_t total(const CountByReason& counts);

// One backend in one process. The framework's own records come from the backend "host".
struct Source {
  std::string backend;
  std::string version;
  std::uint32_t process = 0;            // Index into Info::processes.
  tracebay_status state = TRACEBAY_OK;  // TRACEBAY_ARMED if it never had to attach, or a failure.
  std::string reason;                   // Why it failed.
  std::uint64_t written = 0;
  std::uint64_t aged_out = 0;  // They were written, and a ring has since let them go. No loss.
  CountByReason dropped;
  CountByReason left_out;  // Written, but among no events.
  // How far its vendor's clock may be off after mapping. None if it used only the host's clocks.
  std::optional<std::int64_t> clock_error_ns;

  [[nodiscard]] std::uint64_t emitted() const { return written + aged_out + total(dropped); }
  // Whether its times may be off by more than a long gap lasts.
  [[nodiscard]] bool has_unsure_clock() const { return clock_error_ns > 1'000'000; }
};

struct Device {
  std::int64_t id = 0;     // The `device` and the `pid` of its events.
  std::int64_t index = 0;  // The vendor's number for it.
  std::uint32_t source = 0;
  std::string name;   // "NVIDIA H100"
  std::string label;  // "GPU 0"
  std::vector<Property> properties;
};

// A named row: a thread, a track of a device, or an extra lane of either.
struct Lane {
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  std::string name;
  std::int64_t sort_index = 0;
  std::optional<std::int64_t> thread;  // For an extra lane of a thread, that thread's tid.
};

// Something that users should be told, such as a backend's warning.
struct Notice {
  std::uint32_t source = 0;
  std::string text;
  bool is_loss = false;  // Something is missing that no count of records covers.
};

// The oldest work of a track that had not finished when the trace ended.
struct Unfinished {
  std::uint32_t source = 0;  // Any of its process.
  std::string name;
  std::string track;
  std::int64_t since = 0;  // Unix ns: when it became the oldest.
};

// A part of an input that could not be read.
struct Damage {
  std::string path;
  std::uint64_t offset = 0;
  std::string cause;
};

// Empty where a row has no value. Times and durations are in ns; arrays and handles are text.
using Cell = std::variant<std::monostate, std::int64_t, std::uint64_t, double, bool, std::string>;

struct Column {
  std::string name;
  Type type = Type::text;
  std::string unit;  // May be empty.
};

// Results that a plugin supplies for summaries and reports.
struct Table {
  std::uint32_t source = 0;
  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
};

// The units of counters, by category, name and field. The empty name stands for all others.
using Units = std::map<std::tuple<std::string, std::string, std::string>, std::string>;

struct Info {
  // Unix ns. A capture's window, or from an imported trace's first event to its last.
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::vector<std::string> files;
  std::vector<Process> processes;
  std::vector<Source> sources;
  std::vector<Device> devices;
  std::vector<Lane> lanes;
  std::vector<Property> metadata;  // Top-level keys, each once, besides those that writers make.
  std::vector<Notice> notices;
  std::vector<Damage> damage;
  std::vector<Unfinished> unfinished;
  std::vector<Table> tables;
  std::map<std::string, Kind> categories;  // What the plugins' own categories stand for.
  Units units;
  // No event has a higher one. Merging moves the ids of later inputs past them.
  std::uint64_t max_correlation = 0;
  std::uint64_t max_external_id = 0;  // Covers range_id too.
  std::uint64_t max_number = 0;       // Of the linker's.
  bool has_stacks = false;
};

// What exported times count from: the start, rounded down as Kineto does, so that ranks agree.
std::int64_t base_time(const Info& info);

// As exports spell them: "kernel", "copy"; "int", "duration".
std::string_view kind_name(Kind kind);
std::string_view type_name(Type type);
std::optional<Kind> kind_named(std::string_view name);
std::optional<Type> type_named(std::string_view name);

// Tells a process from the others of its trace: "rank 1" or "pid 4711".
std::string owner(const Process& process);

// The titles of a process's and a device's group of rows: "python (rank 1)", "GPU 0: NVIDIA H100".
std::string title(const Info& info, const Process& process);
std::string title(const Info& info, const Device& device);

// "3 dropped (no room: 2, bad record: 1); 1 left out (end before start: 1)", or empty.
std::string describe_loss(const Source& source);

// "unfinished: saxpy, on GPU 0, stream 7", after its process if there are several.
std::string describe(const Info& info, const Unfinished& work);

// Which hosts' clocks were aligned, and how well. Empty if none was.
std::string describe_clocks(std::span<const Process> processes);

// One line for each failed backend, loss, notice, unfinished work and damage. Pass them through
// printable().
std::vector<std::string> warnings(const Info& info);

}  // namespace tracebay::timeline
