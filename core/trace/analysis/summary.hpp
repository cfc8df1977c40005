// The figures of a trace. docs/analysis.md defines each one. Times are in nanoseconds.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/trace/timeline/counters.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::analysis {

// Totals stop at the largest value rather than wrap. Neither argument is negative.
inline void add_to(std::int64_t& total, std::int64_t amount) {
  if (__builtin_add_overflow(total, amount, &total)) {
    total = std::numeric_limits<std::int64_t>::max();
  }
}

struct Durations {
  std::int64_t count = 0;
  std::int64_t total = 0;
  std::int64_t min = 0;
  std::int64_t max = 0;

  void add(std::int64_t duration) {
    min = count == 0 ? duration : std::min(min, duration);
    max = std::max(max, duration);
    add_to(total, duration);
    ++count;
  }

  // Rounded to the nearest nanosecond.
  [[nodiscard]] std::int64_t mean() const {
    return count == 0 ? 0 : total / count + (2 * (total % count) >= count ? 1 : 0);
  }
};

// What keeps a device busy. Time in which several overlap is exposed as the first of them.
enum Work : std::uint8_t { compute_work, communication_work, copy_work, memset_work, no_work };
inline constexpr std::size_t work_count = no_work;
inline constexpr std::array<const char*, work_count> work_names{"compute", "communication", "copy",
                                                                "memset"};

struct Breakdown {
  std::int64_t span = 0;
  std::array<std::int64_t, work_count> active{};
  std::array<std::int64_t, work_count> exposed{};

  [[nodiscard]] std::int64_t busy() const { return total_of(exposed); }
  [[nodiscard]] std::int64_t idle() const { return std::max<std::int64_t>(span - busy(), 0); }
  [[nodiscard]] std::int64_t overlap() const { return total_of(active) - busy(); }

  void add(const Breakdown& other) {
    add_to(span, other.span);
    for (std::size_t work = 0; work < work_count; ++work) {
      add_to(active[work], other.active[work]);
      add_to(exposed[work], other.exposed[work]);
    }
  }

private:
  static std::int64_t total_of(const std::array<std::int64_t, work_count>& times) {
    std::int64_t total = 0;
    for (const std::int64_t time : times) {
      add_to(total, time);
    }
    return total;
  }
};

// Why a device was idle. Of those before the launch, the first that applies counts.
enum Cause : std::uint8_t {
  input_cause,
  gc_cause,
  tracer_cause,
  call_cause,
  host_cause,
  launch_cause,
  unknown_cause,
};
inline constexpr std::array cause_names{"input", "gc",     "tracer", "call",
                                        "host",  "launch", "unknown"};
using IdleTimes = std::array<std::int64_t, cause_names.size()>;

inline Cause main_cause(const IdleTimes& idle) {
  return static_cast<Cause>(std::ranges::max_element(idle) - idle.begin());
}

// How a step compares with the others of its process.
enum class Pace : std::uint8_t { steady, slow, warm_up, ending };
inline constexpr std::array pace_names{"steady", "slow", "warm-up", "ending"};

enum class Group : std::uint8_t { kernel, api, other };
inline constexpr std::array<const char*, 3> group_names{"kernel", "api", "other"};

// All slices of one category and name.
struct Activity {
  std::string category;
  std::string name;
  Group group = Group::other;
  Work work = no_work;
  Durations time;
  std::string short_name;  // Only of the top kernels, and only if it differs.
};

struct ProcessFigures {
  std::string label;  // "rank 3"
  std::optional<std::int64_t> rank;
  std::string host;
  std::optional<std::int64_t> pid;
  std::string path;
  Breakdown time;  // Of its devices, added up.
  Durations steps;
  std::int64_t slowest_in_steps = 0;
  std::optional<std::int64_t> wait;  // None without a matched collective.
  bool is_straggler = false;
  std::optional<timeline::ClockEstimate> clock;
};

// How long a process waited in its matched collectives.
struct ProcessWait {
  std::size_t process = 0;
  std::int64_t time = 0;
  bool is_straggler = false;
};

// Of the collectives of one operation, group size and size.
struct CollectiveFigures {
  std::string name;
  std::optional<std::int64_t> ranks;
  std::optional<std::int64_t> size;
  std::int64_t count = 0;
  std::int64_t matched = 0;
  std::int64_t bytes = 0;
  std::int64_t time = 0;  // This and the wait are of all ranks.
  std::int64_t wait = 0;
  double bus_bytes = 0;  // Of those that are matched and have a size.
  std::int64_t bus_time = 0;

  [[nodiscard]] std::optional<double> bus_gb_per_s() const {
    return bus_time == 0 ? std::nullopt : std::optional(bus_bytes / static_cast<double>(bus_time));
  }
};

// For each bin of time, how long each kind of work was exposed in it.
using Utilisation = std::vector<std::array<double, work_count>>;

struct DeviceFigures {
  std::size_t process = 0;  // Here and below, an index into Summary::processes.
  std::string label;
  std::string name;
  std::int64_t index = 0;
  Breakdown time;
  Utilisation utilisation;
  std::int64_t first = 0;  // Unix time of its first work, and of the end of its last.
  std::int64_t last = 0;
  IdleTimes idle{};
};

struct Traffic {
  std::int64_t count = 0;
  std::int64_t time = 0;
  std::int64_t bytes = 0;
  std::int64_t sized_time = 0;  // Of the copies whose size is known.

  [[nodiscard]] std::optional<double> gb_per_s() const {
    if (sized_time == 0) {
      return std::nullopt;
    }
    return static_cast<double>(bytes) / static_cast<double>(sized_time);
  }
};

struct DirectionTraffic {
  std::string direction;  // "HtoD"
  Traffic traffic;
};

struct DeviceTraffic {
  std::size_t process = 0;
  std::string backend;
  std::int64_t from = 0;
  std::int64_t to = 0;
  Traffic traffic;
};

struct LaunchDelay {
  Durations time;
  std::int64_t median = 0;
  std::int64_t p99 = 0;
  std::int64_t early = 0;  // Work stamped before its launch, which `time` leaves out.
};

struct ProcessStep {
  std::size_t process = 0;
  std::int64_t host_time = 0;
  Breakdown time;
  IdleTimes idle{};
  Pace pace = Pace::steady;
  std::int64_t wait = 0;  // For other ranks.

  [[nodiscard]] std::int64_t own_time() const { return time.span - wait; }
};

struct Step {
  std::uint64_t number = 0;
  std::vector<ProcessStep> processes;
  std::size_t slowest = 0;  // An index into `processes` above.
};

// What follows the warm-up of one process.
struct SteadyState {
  std::size_t process = 0;
  std::int64_t steps = 0;
  std::int64_t span = 0;
  std::int64_t busy = 0;
  std::int64_t warm_up_steps = 0;
  std::int64_t warm_up_time = 0;
};

// What a thread was in for most of some time. Any may be empty.
struct Scene {
  std::string range;
  std::string op;
  std::string call;
  std::string line;
};

struct LongGap {
  std::size_t process = 0;
  std::string device;
  std::int64_t device_index = 0;
  std::int64_t start = 0;  // After the origin.
  std::int64_t length = 0;
  Cause cause = unknown_cause;
  std::optional<std::uint64_t> step;
  bool is_warm_up = false;
  Scene scene;
};

struct Finding {
  std::string kind;
  std::string title;
  std::size_t process = 0;
  std::int64_t at_stake = 0;
  std::int64_t out_of = 0;  // The steady state of its process.
  std::string evidence;
  std::string advice;
  std::string caveat;  // Empty if nothing makes it unsure.
};

// What the shapes say that some operators had to do, and the device time that those took.
struct ModelledWork {
  double flops = 0;
  double bytes = 0;
  std::int64_t time = 0;

  [[nodiscard]] std::optional<double> tflop_per_s() const { return per_ns(flops / 1000); }
  [[nodiscard]] std::optional<double> gb_per_s() const { return per_ns(bytes); }

private:
  [[nodiscard]] std::optional<double> per_ns(double amount) const {
    return time == 0 ? std::nullopt : std::optional(amount / static_cast<double>(time));
  }
};

// The totals of all ranges, or all operators, that have one name.
struct OwnerFigures {
  std::string name;
  std::int64_t count = 0;
  std::int64_t host_time = 0;
  std::int64_t device_count = 0;
  std::int64_t device_time = 0;
  std::int64_t self_device_time = 0;
  std::int64_t backward_time = 0;
  ModelledWork modelled;
};

// The totals of all operators that have one name and the same inputs.
struct ShapeFigures : OwnerFigures {
  std::string shapes;  // "[4096, 768], [768, 2304]"
  std::string types;   // "float, float"
};

enum class FrameKind : std::uint8_t { range, op, work };
inline constexpr std::array frame_kind_names{"range", "operator", "kernel"};

// A box of the flame graph. Each follows its parent, and the first is the whole.
struct Frame {
  std::size_t parent = 0;
  FrameKind kind = FrameKind::range;
  std::string name;
  std::int64_t time = 0;
};

// The slices of one step, for a timeline.
struct StepPicture {
  struct Slice {
    std::int64_t start;  // After the picture's.
    std::int64_t length;
    std::uint32_t row;
    std::uint32_t name;
    std::uint8_t kind;  // A Work, or one of these.
  };
  enum : std::uint8_t { range_slice = work_count, operator_slice, call_slice };

  const char* role = "";  // "median" or "slowest"
  std::size_t process = 0;
  std::uint64_t step = 0;
  std::int64_t step_time = 0;
  std::int64_t start = 0;  // After the origin.
  std::int64_t length = 0;
  std::vector<std::string> rows;  // Threads, and then streams.
  std::vector<std::string> names;
  std::vector<Slice> slices;     // The most telling first.
  std::int64_t slice_count = 0;  // Also those that were too short to keep.
};

// The mean of a figure over some steps, and the square of that mean's standard error.
struct Estimate {
  double mean = 0;
  double variance = 0;
  std::int64_t steps = 0;
};

enum class Topic : std::uint8_t {
  step,
  device,
  idle,
  op,
  outer_op,
  kernel,
  range,
  range_host,
};

// Empty if the trace has neither steps nor device work. Without steps, it all counts as one.
struct StepFigures {
  bool has_steps = false;
  std::map<std::pair<Topic, std::string>, Estimate> estimates;
};

struct LineFigures {
  std::string name;  // "file(line): function"
  std::int64_t device_count = 0;
  std::int64_t device_time = 0;
};

// The count, total and extremes of a counter's samples.
struct Spread {
  std::int64_t count = 0;
  double min = 0;
  double max = 0;
  double total = 0;

  void add(double value) { add(Spread{1, value, value, value}); }
  void add(const Spread& other) {
    if (other.count != 0) {
      min = count == 0 ? other.min : std::min(min, other.min);
      max = count == 0 ? other.max : std::max(max, other.max);
      total += other.total;
      count += other.count;
    }
  }

  // There must be a sample. Rounding cannot take it beyond them.
  [[nodiscard]] double mean() const {
    return std::clamp(total / static_cast<double>(count), min, max);
  }
};

inline constexpr std::size_t counter_bins = 240;

// One field of one counter, over time.
struct CounterSeries {
  std::size_t process = 0;
  std::optional<std::int64_t> device_index;
  std::string device;
  std::string counter;
  std::string field;
  std::string unit;
  Spread values;
  // Equal parts of the trace; none if it is not charted. Between samples, the last value holds.
  std::vector<Spread> bins;

  [[nodiscard]] std::string name() const { return timeline::series_name(counter, field); }
};

// A field of the counters that kernels have.
struct Metric {
  std::string name;
  std::string unit;
};

struct KernelCounters {
  std::string name;
  std::string short_name;                // Only of the top kernels.
  Durations time;                        // Of the runs that have counters.
  std::map<std::size_t, Spread> values;  // By index into Summary::metrics.
};

struct Loss {
  std::string backend;
  std::string reason;
  std::int64_t count = 0;
  bool left_out = false;  // Kept in the capture, but unusable. Otherwise it was dropped.
};

struct UnfinishedWork {
  std::size_t process = 0;
  std::string name;
  std::string track;
  std::int64_t since = 0;  // After the origin.
};

// A table that a plugin supplied.
struct ResultTable {
  std::string backend;
  std::string owner;  // The backend and, among several, its process.
  timeline::Table content;
};

struct Summary {
  std::int64_t records = 0;
  std::int64_t start = 0;  // Unix time.
  std::int64_t end = 0;
  std::int64_t origin = 0;  // Of the time axis: the start of the whole trace, also for a part.
  std::vector<Activity> activities;  // The longest total first.
  std::vector<ProcessFigures> processes;
  std::vector<DeviceFigures> devices;
  std::int64_t first_bin = 0;  // Of every Utilisation: the first work, after the origin.
  std::int64_t bin_width = 0;
  std::vector<DirectionTraffic> copies;
  std::vector<DeviceTraffic> device_copies;
  LaunchDelay launch_delay;
  std::vector<Step> steps;
  std::vector<CollectiveFigures> collectives;  // The longest total first.
  std::vector<ProcessWait> waits;
  std::string clocks;                   // How they were aligned, if they were.
  std::vector<OwnerFigures> ranges;     // The most device time first.
  std::vector<OwnerFigures> operators;  // The most of their own first.
  std::vector<ShapeFigures> shapes;
  std::vector<LineFigures> lines;
  std::vector<CounterSeries> series;
  std::vector<Metric> metrics;
  std::vector<KernelCounters> kernel_counters;  // The longest total first.
  std::vector<SteadyState> steady_states;
  std::vector<LongGap> gaps;      // The longest first.
  std::vector<Finding> findings;  // The most at stake first.
  std::vector<Frame> frames;      // This and the next two only on request.
  std::vector<StepPicture> pictures;
  StepFigures per_step;
  std::vector<UnfinishedWork> unfinished;
  std::int64_t aged_out = 0;
  std::vector<Loss> loss;
  std::vector<std::string> notices;
  std::vector<ResultTable> tables;
};

// How many slices the activities of a group hold, and their total time.
struct GroupTotal {
  std::int64_t count = 0;
  std::int64_t time = 0;
};

inline GroupTotal total_of(const Summary& summary, Group group) {
  GroupTotal total;
  for (const Activity& activity : summary.activities) {
    if (activity.group == group) {
      add_to(total.count, activity.time.count);
      add_to(total.time, activity.time.total);
    }
  }
  return total;
}

}  // namespace tracebay::analysis
