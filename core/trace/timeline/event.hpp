// One event of a timeline: placed, correlated and on Unix time. Its texts are valid UTF-8.
#pragma once

#include <tracebay/types.h>

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>

#include "core/format/format.hpp"
#include "core/trace/timeline/symbols.hpp"

namespace tracebay::timeline {

enum class Kind : std::uint8_t {
  other = TRACEBAY_KIND_OTHER,
  kernel = TRACEBAY_KIND_KERNEL,
  copy = TRACEBAY_KIND_COPY,
  fill = TRACEBAY_KIND_FILL,
  memory = TRACEBAY_KIND_MEMORY,
  runtime = TRACEBAY_KIND_RUNTIME,
  driver = TRACEBAY_KIND_DRIVER,
  sync = TRACEBAY_KIND_SYNC,
  communication = TRACEBAY_KIND_COMMUNICATION,
  overhead = TRACEBAY_KIND_OVERHEAD,
  counter = TRACEBAY_KIND_COUNTER,
  range = TRACEBAY_KIND_RANGE,  // On a device, the span of a range's work: not work itself.
};

enum class Shape : std::uint8_t {
  slice = TRACEBAY_SHAPE_SLICE,
  instant = TRACEBAY_SHAPE_INSTANT,
  counter = TRACEBAY_SHAPE_COUNTER,  // Each numeric argument is one series.
};

enum class Flow : std::uint8_t {
  none = TRACEBAY_FLOW_NONE,
  start = TRACEBAY_FLOW_START,
  end = TRACEBAY_FLOW_END,
};

enum class Type : std::uint8_t {
  integer = TRACEBAY_TYPE_INT,            // value.i
  unsigned_integer = TRACEBAY_TYPE_UINT,  // value.u
  real = TRACEBAY_TYPE_DOUBLE,            // value.d, always finite
  boolean = TRACEBAY_TYPE_BOOL,           // value.u
  text = TRACEBAY_TYPE_STRING,            // text()
  json = TRACEBAY_TYPE_JSON,              // text(): an array, an object or null
  handle = TRACEBAY_TYPE_HANDLE,          // value.u
  timestamp = TRACEBAY_TYPE_TIMESTAMP,    // value.i, Unix ns
  duration = TRACEBAY_TYPE_DURATION,      // value.i, ns
};

struct Arg {  // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): it keeps the length.
  Symbol key;
  Type type = Type::integer;
  bool quoted = false;       // A number that exports show as a string.
  bool is_member = false;    // An imported event had it beside its `args`, and JSON exports do too.
  std::uint32_t length = 0;  // Of value.text, which has no NUL.
  tracebay_value value{};

  [[nodiscard]] std::string_view text() const { return {value.text, length}; }

  static Arg integer(Symbol key, std::int64_t value) {
    return {.key = key, .type = Type::integer, .value = {.i = value}};
  }
  static Arg unsigned_integer(Symbol key, std::uint64_t value, Type type = Type::unsigned_integer) {
    return {.key = key, .type = type, .value = {.u = value}};
  }
  static Arg real(Symbol key, double value) {
    return {.key = key, .type = Type::real, .value = {.d = value}};
  }
  static Arg string(Symbol key, std::string_view text, Type type = Type::text) {
    return {
        key, type, false, false, static_cast<std::uint32_t>(text.size()), {.text = text.data()}};
  }
};  // NOLINTEND(bugprone-suspicious-stringview-data-usage)

inline constexpr std::int64_t no_time = std::numeric_limits<std::int64_t>::min();

inline constexpr std::string_view range_category = "user_annotation";
inline constexpr std::string_view device_range_category = "gpu_user_annotation";
inline constexpr std::string_view operator_category = "cpu_op";
inline constexpr std::string_view gc_category = "python_gc";
using capture::step_prefix;

// Autograd's thread is known by its name, or by the operators that it runs.
constexpr bool is_autograd_thread(std::string_view name) {
  return name.find("pt_autograd_") != std::string_view::npos;
}
inline constexpr std::string_view autograd_operator_prefix = "autograd::engine::evaluate_function";

// Whether an argument with this key holds a Device::id.
constexpr bool names_device(std::string_view key) {
  return key == "fromDevice" || key == "toDevice" || key == "inDevice";
}

struct Event {
  Kind kind = Kind::other;
  Shape shape = Shape::slice;
  Flow flow = Flow::none;       // None unless both ends exist. One start may have many ends.
  Kind launches = Kind::other;  // For a call that has device work, the kind of its first.
  std::uint32_t source = 0;  // Index into Info::sources, which names the backend and the process.
  // Numbers a launch's arrows from 0. On a flow's start the last of them; on an end its own.
  std::uint16_t arrow = 0;
  bool states_kind = false;  // Its category and name suggest another kind, so JSON must say it.
  bool has_members = false;  // See Arg::is_member.
  Symbol category;
  Symbol name;
  std::int64_t start = 0;  // Unix ns.
  std::int64_t end = 0;    // Equals start unless it is a slice.

  // The row it is drawn on. Slices of a capture never partly overlap on one row.
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  std::int64_t thread = -1;  // Linux thread id, also on an extra lane; -1 on a device.
  std::int64_t device = -1;  // A Device::id; -1 on a thread.
  std::int64_t stream = -1;  // -1 on a thread.

  // Among the ids, 0 is none.
  std::uint64_t correlation = 0;   // Unique across backends and processes; the flow's id too.
  std::uint64_t operator_id = 0;   // As the framework pushed it.
  std::uint64_t range_id = 0;      // The innermost range at launch; for a range or span, its own.
  std::uint64_t external_id = 0;   // Stands for the operator, or else the range.
  std::uint64_t linked_range = 0;  // The external id of a range that only the vendor's link names.

  // The linker's numbers, which are never used twice. 0 is none. Ranges and operators are numbered
  // in order of start, each after those around it.
  std::uint64_t launch = 0;  // Shared by a call and the work that it launched.
  std::uint64_t range = 0;   // The innermost at launch; for a range or its span, its own.
  std::uint64_t op = 0;      // Likewise the operator.
  std::uint64_t parent = 0;  // The range around a range, or the operator around an operator.

  // For device work, when its launch began. For a range's span, when the range began.
  std::int64_t launched = no_time;

  // What the vendor said, where the value above had to differ from it.
  std::uint64_t vendor_correlation = 0;
  std::int64_t vendor_device = -1;
  std::uint64_t queue_handle = 0;

  std::span<Arg> args;  // Without those of visit_core_args.

  [[nodiscard]] bool on_device() const { return device >= 0; }
  // Whether it keeps a device busy.
  [[nodiscard]] bool is_work() const {
    return on_device() && shape == Shape::slice &&
           (kind == Kind::kernel || kind == Kind::copy || kind == Kind::fill ||
            kind == Kind::communication);
  }
  [[nodiscard]] bool is_operator() const {
    return !on_device() && shape == Shape::slice && category == operator_category &&
           !name.text().starts_with(step_prefix);
  }
  [[nodiscard]] bool is_range() const {
    return kind == Kind::range && !on_device() && shape == Shape::slice && !is_operator();
  }
  [[nodiscard]] std::int64_t duration() const { return end - start; }

  [[nodiscard]] const Arg* find(std::string_view key) const {
    for (const Arg& arg : args) {
      if (arg.key == key) {
        return &arg;
      }
    }
    return nullptr;
  }

  // An argument that is a size, a count or an index.
  [[nodiscard]] std::optional<std::int64_t> whole_arg(std::string_view key) const {
    const Arg* arg = find(key);
    if (arg != nullptr && arg->type == Type::real && arg->value.d >= 0 && arg->value.d < 0x1p62) {
      return static_cast<std::int64_t>(arg->value.d);
    }
    const bool is_whole =
        arg != nullptr && arg->type <= Type::unsigned_integer && arg->value.i >= 0;
    return is_whole ? std::optional(arg->value.i) : std::nullopt;
  }
};

// Calls visit(key, number, Type) for each argument that exports make from the event's members.
// The keys are string literals that need no escaping, and no number is negative.
template <typename Visit>
void visit_core_args(const Event& event, Visit&& visit) {
  if (event.shape == Shape::counter) {
    return;
  }
  if (event.external_id != 0) {
    visit("External id", event.external_id, Type::unsigned_integer);
  }
  // HTA takes whatever has a stream for device work.
  if (event.kind == Kind::range && event.category == device_range_category) {
    return;
  }
  if (event.on_device()) {
    visit("device", static_cast<std::uint64_t>(event.device), Type::unsigned_integer);
  }
  if (event.stream >= 0) {
    visit("stream", static_cast<std::uint64_t>(event.stream), Type::unsigned_integer);
  }
  if (event.correlation != 0 || event.on_device()) {
    visit("correlation", event.correlation, Type::unsigned_integer);
  }
  if (event.operator_id != 0 && event.operator_id != event.external_id) {
    visit("operator id", event.operator_id, Type::unsigned_integer);
  }
  if (event.linked_range != 0 && event.linked_range != event.external_id) {
    visit("linked range", event.linked_range, Type::unsigned_integer);
  }
  if (event.vendor_correlation != 0) {
    visit("vendor correlation", event.vendor_correlation, Type::unsigned_integer);
  }
  if (event.vendor_device >= 0) {
    visit("vendor device", static_cast<std::uint64_t>(event.vendor_device), Type::unsigned_integer);
  }
  if (event.queue_handle != 0) {
    visit("queue handle", event.queue_handle, Type::handle);
  }
}

}  // namespace tracebay::timeline
