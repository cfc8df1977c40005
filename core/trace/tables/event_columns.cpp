#include "core/trace/tables/event_columns.hpp"

#include <algorithm>
#include <array>

#include "core/trace/timeline/argument_keys.hpp"
#include "core/trace/timeline/info.hpp"

namespace tracebay::tables {
namespace {

std::optional<std::int64_t> unless_zero(std::uint64_t id) {
  return id != 0 ? std::optional(static_cast<std::int64_t>(id)) : std::nullopt;
}

std::optional<std::int64_t> unless_negative(std::int64_t number) {
  return number >= 0 ? std::optional(number) : std::nullopt;
}

void put_slice(const Row& row, Columns& out) {
  out.put("category", row.category.text());
  out.put("name", row.name.text());
  out.put("start_ns", row.start);
  out.put("duration_ns",
          row.shape == timeline::Shape::slice ? std::optional(row.duration) : std::nullopt);
}

}  // namespace

Columns EventColumns::specimen(Table table) {
  const timeline::Info info{.processes = {{}}, .sources = {{}}};
  const std::array<std::int64_t, 1> process_ids{};
  const Context context(1);
  Columns columns;
  EventColumns(info, process_ids, context).put(table, {}, columns);
  return columns;
}

void EventColumns::put(Table table, const Row& row, Columns& out) {
  const std::uint32_t process = info_.sources[row.source].process;
  finder_.forget();
  out.put("process", process_ids_[process]);
  out.put("rank", info_.processes[process].rank);
  switch (table) {
    case device_work_table:
      put_work(row, out);
      break;
    case calls_table:
      put_call(row, out);
      break;
    case ranges_table:
    case operators_table:
      put_owner(row, table == ranges_table, out);
      break;
    case counters_table:
      put_counter(row, out);
      return;
    default:
      put_other(row, out);
  }
  out.put("args", unless_empty(row.args));
}

void EventColumns::put_work(const Row& row, Columns& out) {
  out.put("device", row.device);
  out.put("stream", unless_negative(row.stream));
  out.put("kind", timeline::kind_name(row.kind));
  put_slice(row, out);
  put_step(row, out);
  out.put("correlation", unless_zero(row.correlation));

  const std::optional<Numbered> launch = finder_.find(row.launch);
  out.put("launch_id", unless_zero(row.launch));
  out.put("launch", launch ? std::optional(launch->name.text()) : std::nullopt);
  out.put("launch_thread", unless_negative(launch ? launch->thread : -1));
  out.put("launch_delay_ns", row.launch_delay);
  out.put("launch_duration_ns", launch ? std::optional(launch->duration) : std::nullopt);

  find_path(row.op, row.graph_operators, operators_);
  out.put("operator_id", unless_zero(row.op));
  out.put("operator", operators_.last());
  out.put("operator_path", operators_.names);

  find_path(row.range, row.graph_ranges, ranges_);
  out.put("range_id", unless_zero(row.range));
  out.put("range", ranges_.last());
  out.put("range_path", ranges_.names);

  Collective collective = row.collective;
  if (row.kind == timeline::Kind::communication) {
    collective.fill_from(operators_.collective);
    collective.fill_from(ranges_.collective);
  }
  out.put("bytes", collective.bytes);
  out.put("communicator", unless_empty(collective.communicator));
  out.put("sequence", collective.sequence);
}

void EventColumns::put_call(const Row& row, Columns& out) {
  out.put("thread", unless_negative(row.thread));
  out.put("kind", timeline::kind_name(row.kind));
  put_slice(row, out);
  put_step(row, out);
  out.put("correlation", unless_zero(row.correlation));
  out.put("launch_id", unless_zero(row.launch));
  out.put("operator_id", unless_zero(row.op));
  out.put("operator", name_of(row.op));
  out.put("range_id", unless_zero(row.range));
  out.put("range", name_of(row.range));
}

void EventColumns::put_owner(const Row& row, bool is_range, Columns& out) {
  out.put("thread", unless_negative(row.thread));
  if (is_range) {
    out.put("kind", row.role);
  }
  put_slice(row, out);
  put_step(row, out);
  out.put("id", unless_zero(is_range ? row.range : row.op));
  out.put("parent_id", unless_zero(row.parent));
  Path& parents = is_range ? ranges_ : operators_;
  find_path(row.parent, {}, parents);
  out.put("parent_path", parents.names);
}

void EventColumns::put_counter(const Row& row, Columns& out) const {
  out.put("device", unless_negative(row.device));
  out.put("name", row.name.text());
  out.put("time_ns", row.start);
  out.put("value", row.value);
  out.put("unit", unless_empty(row.unit));
  put_step(row, out);
  out.put("kernel", unless_empty(row.kernel.text()));
  out.put("launch_id", unless_zero(row.launch));
}

void EventColumns::put_other(const Row& row, Columns& out) const {
  out.put("thread", unless_negative(row.thread));
  out.put("device", unless_negative(row.device));
  out.put("stream", unless_negative(row.stream));
  out.put("kind", timeline::kind_name(row.kind));
  put_slice(row, out);
  put_step(row, out);
  out.put("correlation", unless_zero(row.correlation));
  out.put("launch_id", unless_zero(row.launch));
  out.put("range_id", unless_zero(row.range));
}

void EventColumns::put_step(const Row& row, Columns& out) const {
  const auto step =
      context_.step_at(info_.sources[row.source].process, row.start - row.launch_delay.value_or(0));
  out.put("step", step ? std::optional(static_cast<std::int64_t>(*step)) : std::nullopt);
}

std::optional<std::string_view> EventColumns::name_of(std::uint64_t number) {
  const std::optional<Numbered> found = finder_.find(number);
  return found ? std::optional(found->name.text()) : std::nullopt;
}

// What was open when a graph's node was captured counts as inside what is open at its replay.
void EventColumns::find_path(std::uint64_t number, std::string_view replayed, Path& path) {
  path.names.clear();
  path.collective = {};
  for (auto owner = finder_.find(number); owner; owner = finder_.find(owner->parent)) {
    if (path.names.empty()) {
      path.collective = owner->collective;
    }
    path.names.push_back(owner->name.text());
  }
  std::ranges::reverse(path.names);
  while (!replayed.empty()) {
    const std::string_view name = replayed.substr(0, replayed.find(timeline::path_separator));
    path.names.push_back(name);
    replayed.remove_prefix(
        std::min(replayed.size(), name.size() + timeline::path_separator.size()));
  }
}

}  // namespace tracebay::tables
