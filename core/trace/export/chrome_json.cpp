#include "core/trace/export/chrome_json.hpp"

#include <memory>
#include <set>
#include <string>
#include <utility>

#include "core/trace/export/batch_writer.hpp"
#include "core/trace/export/json_events.hpp"
#include "core/trace/export/trace_properties.hpp"
#include "core/trace/timeline/json_text.hpp"

namespace tracebay::exporting {
namespace {

using timeline::json_string;

// As in Kineto, devices sort below all processes.
constexpr std::int64_t first_device_sort_index = 5'000'000;

// Writes the events that name and order the rows, each after a comma but the first.
class RowNames {
public:
  RowNames(const timeline::Info& info, OutputFile& file)
      : file_(file),
        time_(timeline::json_value({.type = timeline::Type::timestamp, .value = {.i = info.start}},
                                   timeline::base_time(info))) {}

  void name_group(std::int64_t pid, const std::string& name, const std::string& label,
                  std::int64_t sort_index) {
    write("process_name", pid, 0, "name", json_string(name));
    write("process_labels", pid, 0, "labels", json_string(label));
    write("process_sort_index", pid, 0, "sort_index", std::to_string(sort_index));
  }

  void name_lane(const timeline::Lane& lane) {
    if (!lane.name.empty()) {  // Perfetto counts an empty one as an error.
      write("thread_name", lane.pid, lane.tid, "name", json_string(lane.name));
    }
    write("thread_sort_index", lane.pid, lane.tid, "sort_index", std::to_string(lane.sort_index));
  }

private:
  void write(const std::string& name, std::int64_t pid, std::int64_t tid, const std::string& key,
             const std::string& json) {
    file_.write(std::exchange(separator_, ",\n"));
    file_.write(R"({"ph":"M","name":")" + name + R"(","pid":)" + std::to_string(pid) +
                R"(,"tid":)" + std::to_string(tid) + R"(,"ts":)" + time_ + R"(,"args":{")" + key +
                "\":" + json + "}}");
  }

  OutputFile& file_;
  std::string time_;
  std::string_view separator_ = "\n";
};

// Every event has a process, so at least one name precedes the first event's comma.
void name_rows(const timeline::Info& info, OutputFile& file) {
  RowNames names(info, file);
  for (const timeline::Process& process : info.processes) {
    names.name_group(process.pid, title(info, process), "CPU", process.rank.value_or(process.pid));
  }
  std::set<std::int64_t> busy;
  for (const timeline::Lane& lane : info.lanes) {
    busy.insert(lane.pid);
  }
  for (const timeline::Device& device : info.devices) {
    if (busy.contains(device.id)) {
      names.name_group(device.id, title(info, device), device.label,
                       first_device_sort_index + device.id);
    }
  }
  for (const timeline::Lane& lane : info.lanes) {
    names.name_lane(lane);
  }
}

}  // namespace

void write_chrome_json(timeline::Timeline& input, OutputFile& file,
                       const timeline::Progress& progress) {
  file.write("{\n");
  for (const timeline::Property& property : trace_properties(input.info())) {
    file.write(json_string(property.key) + ": ");
    file.write(property.json);
    file.write(",\n");
  }
  file.write("\"traceEvents\": [");
  name_rows(input.info(), file);
  const std::int64_t base = timeline::base_time(input.info());
  const auto make_formatter = [base]() -> Formatter {
    return [events = std::make_shared<JsonEvents>(base)](const timeline::Batch& batch) {
      return events->format(batch);
    };
  };
  write_batches(input, make_formatter, file, progress);
  file.write("\n]}\n");
}

}  // namespace tracebay::exporting
