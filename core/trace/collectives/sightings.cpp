#include "core/trace/collectives/sightings.hpp"

#include <map>
#include <utility>

namespace tracebay::collectives {
namespace {

std::int32_t small(std::optional<std::int64_t> number) {
  return number >= 0 && number <= INT32_MAX ? static_cast<std::int32_t>(*number) : unknown;
}

}  // namespace

Description Description::of(const timeline::Event& event) {
  const timeline::CollectiveArgs args = timeline::collective_args(event);
  return {args.communicator.empty() ? 0 : std::hash<std::string>()(args.communicator) | 1U,
          args.sequence.value_or(unknown),
          args.bytes.value_or(unknown),
          small(args.group_size),
          args.operation,
          args.bytes_are_a_share};
}

void Description::fill_from(const Description& other) {
  if (communicator == 0) {
    communicator = other.communicator;
    sequence = other.sequence;
  }
  if (bytes == unknown) {
    bytes = other.bytes;
    bytes_are_a_share = other.bytes_are_a_share;
  }
  group_size = group_size == unknown ? other.group_size : group_size;
  operation = operation == Operation::other ? other.operation : operation;
}

Hosts::Hosts(std::span<const timeline::Process> processes) {
  std::map<std::pair<std::string, std::optional<std::int64_t>>, std::uint32_t> numbers;
  for (const timeline::Process& process : processes) {
    const auto [known, is_new] =
        numbers.try_emplace({process.host, process.host.empty() ? process.rank : std::nullopt},
                            static_cast<std::uint32_t>(names_.size()));
    if (is_new) {
      names_.push_back(process.host);
    }
    by_process_.push_back(known->second);
  }
}

void SightingFinder::consider(const timeline::Event& slice) {
  const bool is_work = slice.is_work() && slice.kind == timeline::Kind::communication;
  if (!is_work && !timeline::is_host_collective(slice)) {
    if (timeline::describes_collective(slice)) {
      owners_.push({slice.is_operator() ? slice.op : slice.range, Description::of(slice)});
    }
    return;
  }
  const std::uint32_t own = info_.sources[slice.source].process;
  const std::uint32_t process = first_process_ + own;
  const std::int64_t device = slice.vendor_device >= 0 ? slice.vendor_device : slice.device;
  Sighting sighting{Description::of(slice),
                    slice.start,
                    slice.end,
                    slice.launched != timeline::no_time ? slice.launched : slice.start,
                    {small(info_.processes[own].rank), small(device), hosts_.of(process)},
                    process};
  // NCCL carries an all-to-all out with its kernel for sending, so owners know better.
  const Operation by_name = sighting.operation;
  if (by_name == Operation::send_receive) {
    sighting.operation = Operation::other;
  }
  work_.push({is_work ? slice.op : 0, is_work ? slice.range : 0, by_name, sighting});
}

void SightingFinder::ask_owners(timeline::Sorter<Owned>& work,
                                const std::function<void(Owned)>& take) {
  owners_.rewind();
  Owner owner{};
  for (work.rewind(); work.peek() != nullptr; work.pop()) {
    Owned owned = *work.peek();
    if (owned.owner == owner.ordinal || timeline::take(owners_, owned.owner, owner)) {
      owned.sighting.fill_from(owner.description);
    }
    take(owned);
  }
  work = work.empty_copy();
}

void SightingFinder::finish(const std::function<void(const Sighting&)>& take) {
  timeline::Sorter<Owned> by_range = work_.empty_copy();
  ask_owners(work_, [&](Owned owned) {
    owned.owner = owned.range;
    by_range.push(owned);
  });
  ask_owners(by_range, [&](Owned owned) {
    owned.sighting.fill_from({.operation = owned.by_name});
    take(owned.sighting);
  });
}

}  // namespace tracebay::collectives
