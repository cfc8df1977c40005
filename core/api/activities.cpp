#include "core/api/activities.hpp"

#include <map>
#include <string>
#include <type_traits>

#include "core/trace/timeline/json_text.hpp"

namespace tracebay::api {
namespace {

using timeline::Arg;
using timeline::Event;
using timeline::Type;

// Builds one activity at a time, and owns what it points to.
class ActivityBuilder {
public:
  explicit ActivityBuilder(const timeline::Info& info) : info_(info), base_(base_time(info)) {
    for (const timeline::Lane& lane : info.lanes) {
      track_names_[{lane.pid, lane.tid}] = lane.name.c_str();
    }
    for (const timeline::Device& device : info.devices) {
      device_names_[device.id] = device.name.c_str();
    }
  }

  tracebay_activity of_event(const Event& event) {
    reset();
    for (const Arg& arg : event.args) {
      args_.push_back(converted(arg));
    }
    return {
        .size = sizeof(tracebay_activity),
        .kind = static_cast<std::uint32_t>(event.kind),
        .shape = static_cast<std::uint32_t>(event.shape),
        .flow = static_cast<std::uint32_t>(event.flow),
        .backend = info_.sources[event.source].backend.c_str(),
        .category = terminated(event.category.text()),
        .name = terminated(event.name.text()),
        .start_ns = event.start,
        .end_ns = event.end,
        .device = event.device,
        .stream = event.stream,
        .thread = event.thread,
        .correlation = event.correlation,
        .operator_id = event.operator_id,
        .range_id = event.range_id,
        .args = args_.data(),
        .arg_count = args_.size(),
        .track = event.tid,
        .track_name = name_in(track_names_, {event.pid, event.tid}),
        .device_name = name_in(device_names_, event.device),
    };
  }

  tracebay_activity of_row(const timeline::Table& table, const std::vector<timeline::Cell>& row) {
    reset();
    for (std::size_t column = 0; column < row.size(); ++column) {
      std::visit([&](const auto& cell) { add_cell(table.columns[column], cell); }, row[column]);
    }
    return {.size = sizeof(tracebay_activity),
            .shape = TRACEBAY_SHAPE_ROW,
            .backend = info_.sources[table.source].backend.c_str(),
            .category = "",
            .name = table.title.c_str(),
            .device = -1,
            .stream = -1,
            .thread = -1,
            .args = args_.data(),
            .arg_count = args_.size(),
            .track = -1,
            .track_name = "",
            .device_name = ""};
  }

private:
  template <typename Key>
  static const char* name_in(const std::map<Key, const char*>& names, const Key& key) {
    const auto found = names.find(key);
    return found != names.end() ? found->second : "";
  }

  static tracebay_arg microseconds(const char* key, std::int64_t ns) {
    return {key, TRACEBAY_TYPE_DOUBLE, 0, {.d = static_cast<double>(ns) / 1000}};
  }

  void reset() {
    texts_.clear();
    args_.clear();
  }

  const char* terminated(std::string_view text) {
    char* copy = texts_.allocate(text.size() + 1);
    copy[text.copy(copy, text.size())] = '\0';
    return copy;
  }

  tracebay_arg converted(const Arg& arg) {
    const char* key = terminated(arg.key.text());
    if (arg.quoted || arg.type == Type::handle) {
      return {key, TRACEBAY_TYPE_STRING, 0, {.text = terminated(plain_value(arg, base_))}};
    }
    const auto type = static_cast<std::uint32_t>(arg.type);
    switch (arg.type) {
      case Type::text:
      case Type::json:
        return {key, type, 0, {.text = terminated(arg.text())}};
      case Type::timestamp:
        return {key, TRACEBAY_TYPE_INT, 0, arg.value};
      case Type::duration:
        return microseconds(key, arg.value.i);
      default:
        return {key, type, 0, arg.value};
    }
  }

  template <typename Cell>
  void add_cell(const timeline::Column& column, const Cell& cell) {
    const char* key = column.name.c_str();
    if constexpr (std::is_same_v<Cell, std::string>) {
      args_.push_back({key, TRACEBAY_TYPE_STRING, 0, {.text = cell.c_str()}});
    } else if constexpr (std::is_same_v<Cell, double>) {
      args_.push_back({key, TRACEBAY_TYPE_DOUBLE, 0, {.d = cell}});
    } else if constexpr (std::is_same_v<Cell, std::int64_t>) {
      args_.push_back(column.type == Type::duration
                          ? microseconds(key, cell)
                          : tracebay_arg{key, TRACEBAY_TYPE_INT, 0, {.i = cell}});
    } else if constexpr (std::is_unsigned_v<Cell>) {
      const std::uint32_t type =
          std::is_same_v<Cell, bool> ? TRACEBAY_TYPE_BOOL : TRACEBAY_TYPE_UINT;
      args_.push_back({key, type, 0, {.u = cell}});
    }
  }

  const timeline::Info& info_;
  std::int64_t base_;
  std::map<std::pair<std::int64_t, std::int64_t>, const char*> track_names_;
  std::map<std::int64_t, const char*> device_names_;
  timeline::Batch texts_;
  std::vector<tracebay_arg> args_;
};

}  // namespace

void visit_activities(timeline::Timeline& input, tracebay_activity_visitor visit, void* context) {
  ActivityBuilder builder(input.info());
  const auto goes_on = [&](const tracebay_activity& activity) {
    return visit(context, &activity) == 0;
  };
  input.rewind();
  for (timeline::Batch batch; input.next(batch);) {
    for (const Event& event : batch.events) {
      if (!goes_on(builder.of_event(event))) {
        return;
      }
    }
  }
  for (const timeline::Table& table : input.info().tables) {
    for (const auto& row : table.rows) {
      if (!goes_on(builder.of_row(table, row))) {
        return;
      }
    }
  }
}

}  // namespace tracebay::api
