#include "core/trace/analysis/activities.hpp"

#include <tuple>

#include "core/trace/analysis/kernel_names.hpp"

namespace tracebay::analysis {
namespace {

using timeline::Event;
using timeline::Kind;

Group group_of(const Event& event) {
  if (event.on_device()) {
    const bool kernel = event.kind == Kind::kernel || event.kind == Kind::communication;
    return kernel ? Group::kernel : Group::other;
  }
  return event.kind == Kind::runtime || event.kind == Kind::driver ? Group::api : Group::other;
}

void shorten_top_kernels(std::vector<Activity>& activities) {
  constexpr std::size_t count = 1000;
  std::vector<std::string*> names;
  for (Activity& activity : activities) {
    if (activity.group == Group::kernel && names.size() < count) {
      activity.short_name = activity.name;
      names.push_back(&activity.short_name);
    }
  }
  shorten_kernel_names(names);
  for (Activity& activity : activities) {
    if (activity.short_name == activity.name) {
      activity.short_name.clear();
    }
  }
}

}  // namespace

Work work_of(const Event& event) {
  if (!event.on_device() || event.shape != timeline::Shape::slice) {
    return no_work;
  }
  switch (event.kind) {
    case Kind::kernel:
      return compute_work;
    case Kind::communication:
      return communication_work;
    case Kind::copy:
      return copy_work;
    case Kind::fill:
      return memset_work;
    default:
      return no_work;
  }
}

void ActivityTally::add(const Event& slice) {
  Part& part = parts_[static_cast<std::size_t>(group_of(slice))];
  const std::uint32_t category = categories_.number(slice.category);
  std::uint32_t name = part.names.number(slice.name);
  const auto key = [&] { return std::uint64_t{category} << 32U | name; };
  if (part.rows.size() >= part.max_rows && !part.by_key.contains(key())) {
    part.out_of_rows = true;
    name = part.names.number(timeline::Symbol(other_names));
  }
  Row*& row = part.by_key[key()];
  if (row == nullptr) {
    row = &part.rows.emplace_back(Row{category, name, work_of(slice), {}});
  }
  row->time.add(slice.duration());
}

void ActivityTally::finish(Summary& summary) {
  bool overflowed = categories_.overflowed();
  const std::deque<std::string> categories = categories_.release();
  summary.activities.reserve(parts_[0].rows.size() + parts_[1].rows.size() + parts_[2].rows.size());
  for (std::size_t group = 0; group < parts_.size(); ++group) {
    Part part = std::move(parts_[group]);
    overflowed = overflowed || part.out_of_rows || part.names.overflowed();
    part.by_key.clear();
    const std::deque<std::string> names = part.names.release();
    for (const Row& row : part.rows) {
      summary.activities.push_back({categories[row.category], names[row.name],
                                    static_cast<Group>(group), row.work, row.time});
    }
  }
  std::ranges::sort(summary.activities, [](const Activity& a, const Activity& b) {
    return std::tie(b.time.total, a.category, a.name) < std::tie(a.time.total, b.category, b.name);
  });
  shorten_top_kernels(summary.activities);
  if (overflowed) {
    summary.notices.push_back(
        "there are too many different names: the later ones are added up as " +
        std::string(other_names));
  }
}

}  // namespace tracebay::analysis
