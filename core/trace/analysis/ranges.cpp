#include "core/trace/analysis/ranges.hpp"

namespace tracebay::analysis {
namespace {

// Far beyond real programs. A deeper range counts as the neighbour of the one it is in.
constexpr std::size_t max_depth = 65'536;

}  // namespace

void RangeTally::add_range(const timeline::Event& range) {
  ranges_.push({{{range.range_id},
                 range.thread,
                 range.start,
                 range.end,
                 range.source,
                 names_.number(range.name)}});
}

void RangeTally::add_work(const timeline::Event& work) {
  if (work.range_id != latest_.range_id) {
    work_.push(std::exchange(latest_, {work.range_id}));
  }
  latest_.add({work.range_id, 1, work.duration()});
}

timeline::Sorter<RangeTally::ByNesting> RangeTally::with_own_work() {
  timeline::Sorter<ByNesting> result;
  work_.push(latest_);
  work_.rewind();
  for (ranges_.rewind(); ranges_.peek() != nullptr; ranges_.pop()) {
    ByNesting range{*ranges_.peek()};
    for (; work_.peek() != nullptr && !(range.launched < *work_.peek()); work_.pop()) {
      if (range.launched.range_id != 0 && work_.peek()->range_id == range.launched.range_id) {
        range.launched.add(*work_.peek());
      }
    }
    result.push(range);
  }
  return result;
}

void RangeTally::finish(Summary& summary) {
  if (names_.overflowed()) {
    summary.notices.push_back(
        "there are too many different ranges: the later ones are added up as " +
        std::string(other_names));
  }
  for (std::string& name : names_.release()) {
    summary.ranges.push_back({.name = std::move(name)});
  }

  std::vector<Range> open;
  std::vector<std::uint32_t> open_by_name(summary.ranges.size());
  const auto close_innermost = [&] {
    const Range range = open.back();
    open.pop_back();
    if (!open.empty()) {
      open.back().launched.add(range.launched);
    }
    // A range inside one of the same name would count its time twice.
    if (--open_by_name[range.name] == 0) {
      RangeFigures& figures = summary.ranges[range.name];
      add_to(figures.host_time, range.end - range.start);
      add_to(figures.device_time, range.launched.time);
      figures.device_count += range.launched.count;
    }
  };

  auto ranges = with_own_work();
  for (ranges.rewind(); const Range* next = ranges.peek(); ranges.pop()) {
    while (!open.empty() &&
           (open.back().source != next->source || open.back().thread != next->thread ||
            open.back().end < next->end || open.size() == max_depth)) {
      close_innermost();
    }
    open.push_back(*next);
    ++open_by_name[next->name];
    ++summary.ranges[next->name].count;
    add_to(summary.ranges[next->name].self_device_time, next->launched.time);
  }
  while (!open.empty()) {
    close_innermost();
  }
  std::ranges::sort(summary.ranges, [](const RangeFigures& a, const RangeFigures& b) {
    return std::tie(b.device_time, b.host_time, a.name) <
           std::tie(a.device_time, a.host_time, b.name);
  });
}

}  // namespace tracebay::analysis
