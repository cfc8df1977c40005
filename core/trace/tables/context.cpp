#include "core/trace/tables/context.hpp"

#include <algorithm>

#include "core/trace/tables/packed.hpp"
#include "core/trace/timeline/selection.hpp"

namespace tracebay::tables {

void Context::add(const timeline::Event& event, std::uint32_t process) {
  if (event.on_device()) {
    return;
  }
  const timeline::CollectiveArgs collective = timeline::describes_collective(event)
                                                  ? timeline::collective_args(event)
                                                  : timeline::CollectiveArgs();
  const Numbered entry{event.name, event.parent, event.duration(), event.thread,
                       Collective::of(collective)};
  std::uint64_t number = event.launch;
  if (event.is_operator() || event.is_range()) {
    number = event.is_operator() ? event.op : event.range;
    if (const auto step = timeline::step_number(event)) {
      steps_[process].push_back({event.start, event.end, *step});
    }
  }
  if (number != 0) {
    packed_.resize(std::max(packed_.size(), packed_room(entry)));
    const auto size = static_cast<std::size_t>(pack(entry, packed_.data()) - packed_.data());
    unsorted_.push({number, {entries_.append(packed_.data(), size), size}});
  }
}

void Context::finish() {
  for (std::vector<Step>& steps : steps_) {
    std::ranges::stable_sort(steps, {}, &Step::start);
  }
  for (unsorted_.rewind(); const NumberedPlace* next = unsorted_.peek(); unsorted_.pop()) {
    for (; count_ <= next->number; ++count_) {
      const Place place = count_ == next->number ? next->place : Place();
      places_.append(&place, sizeof place);
    }
  }
  unsorted_ = timeline::Sorter<NumberedPlace>();
}

std::optional<std::uint64_t> Context::step_at(std::uint32_t process, std::int64_t time) const {
  const std::vector<Step>& steps = steps_[process];
  const auto later = std::ranges::upper_bound(steps, time, {}, &Step::start);
  return later != steps.begin() && time < later[-1].end ? std::optional(later[-1].number)
                                                        : std::nullopt;
}

std::optional<Numbered> Context::Finder::find(std::uint64_t number) {
  Place place;
  if (number != 0 && number < count_) {
    places_.read(number * sizeof place, &place, sizeof place);
  }
  std::optional<Numbered> found;
  if (place.size != 0) {
    char* const bytes = texts_.allocate(place.size);
    entries_.read(place.offset, bytes, place.size);
    unpack(bytes, found.emplace());
  }
  return found;
}

}  // namespace tracebay::tables
