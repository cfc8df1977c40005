#include "core/trace/analysis/pictures.hpp"

#include <map>

#include "core/support/text.hpp"
#include "core/trace/analysis/activities.hpp"
#include "core/trace/analysis/kernel_names.hpp"

namespace tracebay::analysis {
namespace {

using timeline::Event;
using timeline::Kind;

constexpr std::size_t max_slices = 12'000;

std::optional<std::uint8_t> kind_of(const Event& slice) {
  if (slice.on_device()) {
    return slice.is_work() ? std::optional(work_of(slice)) : std::nullopt;
  }
  if (slice.is_operator()) {
    return StepPicture::operator_slice;
  }
  if (slice.kind == Kind::runtime || slice.kind == Kind::driver || slice.kind == Kind::sync) {
    return StepPicture::call_slice;
  }
  const bool is_shown = slice.is_range() || slice.category == timeline::gc_category;
  return is_shown ? std::optional(StepPicture::range_slice) : std::nullopt;
}

}  // namespace

// Of the process with the slowest step, so that the two compare.
PictureTally::PictureTally(const ProcessIndex& processes, const std::vector<Course>& courses)
    : processes_(processes) {
  const Course* worst = nullptr;
  const Period* slowest = nullptr;
  for (const Course& course : courses) {
    const Period* own = course.has_steps ? &slowest_period(course) : nullptr;
    if (own != nullptr && (slowest == nullptr || own->time.span > slowest->time.span)) {
      worst = &course;
      slowest = own;
    }
  }
  const auto sketch = [&](const char* role, const Period& step) {
    const auto process = static_cast<std::size_t>(worst - courses.data());
    sketches_.push_back({{role, process, step.number, step.time.span},
                         std::min(step.host_start, step.start),
                         step.start + step.time.span});
  };
  if (worst != nullptr) {
    const Period& median = median_period(*worst);
    sketch("median", median);
    if (&median != slowest) {
      sketch("slowest", *slowest);
    }
  }
}

void PictureTally::add(const Event& slice) {
  for (Sketch& sketch : sketches_) {
    if (slice.start >= sketch.to || slice.end <= sketch.from || !kind_of(slice) ||
        processes_.process_of(slice) != sketch.picture.process) {
      continue;
    }
    ++sketch.picture.slice_count;
    const bool on_device = slice.on_device();
    sketch.slices.push_back({slice.start, slice.end, slice.pid,
                             on_device ? slice.stream : slice.thread, slice.tid,
                             on_device ? processes_.device_of(slice) : no_index,
                             names_.number(slice.name), *kind_of(slice)});
    std::ranges::push_heap(sketch.slices, std::greater(), &Slice::weight);
    if (sketch.slices.size() > max_slices) {
      std::ranges::pop_heap(sketch.slices, std::greater(), &Slice::weight);
      sketch.slices.pop_back();
    }
  }
}

void PictureTally::draw(Sketch& sketch, const std::deque<std::string>& names) const {
  StepPicture& picture = sketch.picture;
  const timeline::Info& info = processes_.info();
  std::ranges::sort_heap(sketch.slices, std::greater(), &Slice::weight);
  std::map<std::pair<std::int64_t, std::int64_t>, std::string_view> lanes;
  for (const timeline::Lane& lane : info.lanes) {
    lanes.emplace(std::pair(lane.pid, lane.tid), lane.name);
  }

  // Threads come first, since no_index wraps to 0.
  const auto key = [](const Slice& slice) { return std::pair(slice.device + 1, slice.row); };
  std::map<std::pair<std::uint32_t, std::int64_t>, std::pair<const Slice*, std::uint32_t>> rows;
  for (const Slice& slice : sketch.slices) {
    rows.try_emplace(key(slice), &slice, 0);
  }
  for (auto& [place, row] : rows) {
    const Slice& slice = *row.first;
    const std::string_view lane = trimmed(lanes[{slice.pid, slice.tid}]);
    const std::string number = std::to_string(slice.row);
    row.second = static_cast<std::uint32_t>(picture.rows.size());
    if (slice.device != no_index) {
      picture.rows.push_back(concat(label_of(info.devices[slice.device]), ", stream ", number));
    } else {
      picture.rows.push_back(lane.empty() ? "thread " + number : std::string(lane));
    }
  }

  std::map<std::uint32_t, std::uint32_t> used;
  std::vector<std::string*> kernels;
  picture.names.reserve(sketch.slices.size());  // So those pointers stay good.
  for (const Slice& slice : sketch.slices) {
    const auto [name, is_new] =
        used.try_emplace(slice.name, static_cast<std::uint32_t>(used.size()));
    if (is_new) {
      picture.names.push_back(names[slice.name]);
    }
    if (is_new && slice.device != no_index) {
      kernels.push_back(&picture.names.back());
    }
    picture.slices.push_back({slice.start - sketch.from, slice.end - slice.start,
                              rows.at(key(slice)).second, name->second, slice.kind});
  }
  shorten_kernel_names(kernels);
}

void PictureTally::finish(Summary& summary) {
  const std::deque<std::string> names = names_.release();
  for (Sketch& sketch : sketches_) {
    draw(sketch, names);
    sketch.picture.start = sketch.from - summary.origin;
    sketch.picture.length = sketch.to - sketch.from;
    summary.pictures.push_back(std::move(sketch.picture));
  }
}

}  // namespace tracebay::analysis
