#include <cmath>
#include <map>

#include "core/trace/analysis/counters/counter_views.hpp"
#include "core/trace/analysis/json_view.hpp"
#include "core/trace/analysis/ranks/rank_views.hpp"
#include "core/trace/analysis/report_files.hpp"
#include "core/trace/analysis/views.hpp"

namespace tracebay::analysis {
namespace {

// What one attempt at the page may hold.
struct Detail {
  explicit Detail(int halvings) {
    for (std::size_t* limit : {&limits.rows, &limits.machines, &limits.steps, &limits.tables,
                               &charted_devices, &frames, &slices}) {
      *limit >>= halvings;
    }
    text_length = std::max<std::size_t>(text_length >> halvings, 250);
  }

  JsonLimits limits{
      .rows = 1000, .machines = 1024, .steps = 2000, .tables = 64, .short_names = true};
  std::size_t charted_devices = 256;
  std::size_t frames = 4000;
  std::size_t slices = 12'000;
  std::size_t text_length = 2000;
};

// With many devices, neighbouring bins are merged to keep about this many in all.
constexpr std::size_t bin_budget = 24'000;
// Above this, steps come with their slowest process alone.
constexpr std::size_t max_process_steps = 2500;

void write_shares(const Utilisation& bins, std::size_t merged, std::int64_t width,
                  JsonOutput& out) {
  for (std::size_t first = 0; first < bins.size(); first += merged) {
    const auto group = std::span(bins).subspan(first, std::min(merged, bins.size() - first));
    // Rounding the running sum up keeps the parts within 100, and brief work visible.
    double time = 0;
    std::int64_t given = 0;
    for (std::size_t work = 0; work < work_count; ++work) {
      for (const auto& bin : group) {
        time += bin[work];
      }
      const double whole = static_cast<double>(width) * static_cast<double>(group.size());
      const auto share = static_cast<std::int64_t>(std::min(std::ceil(100 * time / whole), 100.0));
      out.value(share - std::exchange(given, share));
    }
  }
}

void write_utilisation(const Summary& summary, const Detail& detail, JsonOutput& out) {
  auto devices = first_of(summary.devices, detail.charted_devices);
  devices = {devices.begin(), std::ranges::find_if(devices, [](const DeviceFigures& device) {
               return device.utilisation.empty();
             })};
  const std::size_t bins = devices.empty() ? 0 : devices.size() * devices[0].utilisation.size();
  const std::size_t merged = bins / bin_budget + 1;
  out.member("first_ns", summary.first_bin);
  out.member("bin_ns", summary.bin_width * static_cast<std::int64_t>(merged));
  out.key("shares").array([&] {
    for (const DeviceFigures& device : devices) {
      out.array([&] { write_shares(device.utilisation, merged, summary.bin_width, out); });
    }
  });
}

void write_omissions(const Summary& summary, const JsonLimits& limits, JsonOutput& out) {
  const auto beyond = [](std::size_t count, std::size_t limit) {
    return count - std::min(count, limit);
  };
  for (std::size_t group = 0; group < group_names.size(); ++group) {
    const auto count =
        std::ranges::count(summary.activities, static_cast<Group>(group), &Activity::group);
    out.member(group_names[group], beyond(static_cast<std::size_t>(count), limits.rows));
  }
  out.member("processes", beyond(summary.processes.size(), limits.machines));
  out.member("device_copies", beyond(summary.device_copies.size(), limits.machines));
  out.member("steps", beyond(summary.steps.size(), limits.steps));
  out.member("collectives", beyond(summary.collectives.size(), limits.rows));
  out.member("ranges", beyond(summary.ranges.size(), limits.rows));
  out.member("lines", beyond(summary.lines.size(), limits.rows));
  out.member("operators", beyond(summary.operators.size(), limits.rows));
  out.member("shapes", beyond(summary.shapes.size(), limits.rows));
  out.member("tables", beyond(summary.tables.size(), limits.tables));
  out.member("warnings", beyond(summary.loss.size(), limits.rows) +
                             beyond(summary.notices.size(), limits.rows));
}

void write_frames(std::span<const Frame> frames, JsonOutput& out) {
  for (const Frame& frame : frames) {
    out.array([&] {
      out.value(frame.parent);
      out.value(frame_kind_names[static_cast<std::size_t>(frame.kind)]);
      out.value(frame.name);
      out.value(frame.time);
    });
  }
}

// Names are numbered in the order of the slices, so the first few slices need only the first names.
void write_picture(const StepPicture& picture, std::size_t limit, JsonOutput& out) {
  const auto slices = first_of(picture.slices, limit);
  std::size_t name_count = 0;
  std::map<std::uint32_t, std::vector<const StepPicture::Slice*>> rows;
  for (const StepPicture::Slice& slice : slices) {
    name_count = std::max<std::size_t>(name_count, slice.name + 1);
    rows[slice.row].push_back(&slice);
  }
  out.member("role", picture.role);
  out.member("process", picture.process);
  out.member("step", picture.step);
  out.member("step_ns", picture.step_time);
  out.member("since_ns", picture.start);
  out.member("length_ns", picture.length);
  out.member("omitted", picture.slice_count - std::ssize(slices));
  out.key("names").values(first_of(picture.names, name_count));
  out.key("rows").objects(rows, [&](const auto& row) {
    out.member("name", picture.rows[row.first]);
    out.key("slices").array([&] {
      for (const StepPicture::Slice* slice : row.second) {
        out.values(
            std::array<std::int64_t, 4>{slice->start, slice->length, slice->name, slice->kind});
      }
    });
  });
}

std::string data_of(const Summary& summary, std::string_view title, const Detail& detail) {
  JsonOutput out(nullptr, detail.text_length);
  out.object([&] {
    write_summary_members(summary, detail.limits, out);
    out.key("report").object([&] {
      out.member("title", title);
      out.member("clocks", summary.clocks);
      out.key("heat_map").object([&] { write_heat_map(summary, out); });
      out.key("utilisation").object([&] { write_utilisation(summary, detail, out); });
      out.key("counters").object([&] { write_counter_charts(summary, detail.limits, out); });
      out.key("frames").array([&] { write_frames(first_of(summary.frames, detail.frames), out); });
      out.key("pictures").objects(summary.pictures, [&](const StepPicture& picture) {
        write_picture(picture, detail.slices, out);
      });
      out.key("omitted").object([&] { write_omissions(summary, detail.limits, out); });
      out.key("group_total_ns").object([&] {
        for (std::size_t group = 0; group < group_names.size(); ++group) {
          out.member(group_names[group], total_of(summary, static_cast<Group>(group)).time);
        }
      });
    });
  });
  return std::string(out.text());
}

}  // namespace

std::string as_html(const Summary& summary, std::string_view title) {
  std::size_t process_steps = 0;
  for (const Step& step : first_of(summary.steps, Detail(0).limits.steps)) {
    process_steps += step.processes.size();
  }
  return page_of(report_script, [&](int halvings) {
    Detail detail(halvings);
    detail.limits.slowest_only = process_steps > max_process_steps;
    return data_of(summary, title, detail);
  });
}

}  // namespace tracebay::analysis
