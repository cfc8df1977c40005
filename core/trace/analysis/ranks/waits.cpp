#include "core/trace/analysis/ranks/waits.hpp"

namespace tracebay::analysis {
namespace {

using collectives::Sighting;
using collectives::unknown;
using timeline::Operation;

// Beyond this many rows, collectives of further sizes share one.
constexpr std::size_t max_collective_rows = 1000;

// The share of the buffer that each rank's link carries, as NVIDIA's nccl-tests define it.
double bus_factor(Operation operation, double ranks) {
  return operation == Operation::all_reduce ? 2 * (ranks - 1) / ranks
         : operation == Operation::broadcast || operation == Operation::reduce
             ? 1
             : (ranks - 1) / ranks;
}

std::optional<std::int64_t> if_known(std::int64_t value) {
  return value == unknown ? std::nullopt : std::optional(value);
}

// Of the whole buffer. Where the ranks differ, the largest.
std::int64_t size_of(std::span<const Sighting> parts, std::int64_t ranks) {
  std::int64_t size = unknown;
  for (const Sighting& part : parts) {
    std::int64_t whole = part.bytes;
    if (part.bytes_are_a_share && __builtin_mul_overflow(part.bytes, ranks, &whole)) {
      continue;
    }
    size = part.bytes == unknown ? size : std::max(size, whole);
  }
  return size;
}

std::int64_t ranks_of(std::span<const Sighting> parts) {
  return parts.size() > 1 ? std::max<std::int64_t>(parts[0].group_size, std::ssize(parts))
                          : parts[0].group_size;
}

}  // namespace

CollectiveFigures& WaitTally::row_for(Parts parts) {
  const std::int64_t ranks = ranks_of(parts);
  std::tuple key(parts[0].operation, ranks, size_of(parts, ranks));
  if (rows_.size() >= max_collective_rows && !rows_.contains(key)) {
    key = {parts[0].operation, unknown, unknown};
  }
  return rows_[key];
}

void WaitTally::add_collective(Parts parts, const std::vector<Course>& courses) {
  CollectiveFigures& row = row_for(parts);
  const Operation operation = parts[0].operation;
  const std::int64_t size = size_of(parts, ranks_of(parts));
  ++row.count;
  add_to(row.bytes, std::max<std::int64_t>(size, 0));
  for (const Sighting& part : parts) {
    add_to(row.time, part.duration());
  }
  if (parts.size() == 1) {
    return;
  }
  ++row.matched;
  // The last rank to come waits for none. A root, though, may be done before the others begin.
  const auto [shortest, longest] = std::ranges::minmax(parts, {}, &Sighting::duration);
  const bool waits = timeline::makes_ranks_wait(operation);
  if (size > 0) {
    row.bus_bytes +=
        static_cast<double>(size) * bus_factor(operation, static_cast<double>(ranks_of(parts)));
    add_to(row.bus_time, (waits ? shortest : longest).duration());
  }
  const auto share = static_cast<std::size_t>((parts[0].end - first_end_) / waits_.share_length);
  for (const Sighting& part : waits ? parts : Parts()) {
    const std::int64_t wait = part.duration() - shortest.duration();
    add_to(row.wait, wait);
    add_wait(part, wait, share, courses[part.process]);
    waits_.processes[team_of(part.process)].team = team_of(parts[0].process);
  }
}

void WaitTally::add_wait(const Sighting& part, std::int64_t time, std::size_t share,
                         const Course& course) {
  ProcessWaits& own = waits_.processes[part.process];
  add_to(own.total, time);
  own.is_matched = true;
  own.is_matched_by_order |= part.communicator == 0;
  own.waits_on_device |= part.member.device != unknown;

  Covered& covered = covered_[part.process];
  const std::int64_t from = covered.communicator == part.communicator && covered.until <= part.end
                                ? covered.until
                                : INT64_MIN;
  const std::int64_t until = part.start + time;
  covered = {part.communicator, std::max(from, until)};
  const auto count_in = [&](Wait& wait) {
    add_to(wait.time, covered.until - std::max(from, part.start));
    ++wait.count;
  };
  count_in(own.by_share.at(share));
  if (const std::uint32_t step = course.has_steps ? course.open_at(part.launched) : no_index;
      step != no_index) {
    own.by_step.resize(course.periods.size());
    count_in(own.by_step[step]);
  }
}

std::size_t WaitTally::team_of(std::size_t process) {
  std::vector<ProcessWaits>& all = waits_.processes;
  while (all[process].team != process) {
    process = all[process].team = all[all[process].team].team;
  }
  return process;
}

Waits WaitTally::finish(std::vector<Course>& courses, Summary& summary) {
  collectives::Matcher matcher(info_.start);
  std::int64_t last_end = INT64_MIN;
  finder_.finish([&](const Sighting& sighting) {
    matcher.add(sighting);
    first_end_ = std::min(first_end_, sighting.end);
    last_end = std::max(last_end, sighting.end);
  });
  if (last_end < first_end_) {
    return {};
  }
  waits_.share_length = (last_end - first_end_) / std::int64_t{ProcessWaits::share_count} + 1;
  for (std::size_t process = 0; process < courses.size(); ++process) {
    waits_.processes.push_back({.team = process});
  }
  covered_.resize(courses.size());
  matcher.finish([&](Parts parts) { add_collective(parts, courses); });

  for (std::size_t process = 0; process < courses.size(); ++process) {
    ProcessWaits& own = waits_.processes[process];
    own.team = team_of(process);
    for (std::size_t index = 0; index < own.by_step.size(); ++index) {
      // A device that computes while it waits loses nothing.
      Period& step = courses[process].periods[index];
      step.wait =
          std::min(own.by_step[index].time,
                   own.waits_on_device ? step.time.exposed[communication_work] : step.time.span);
    }
  }
  for (auto& [key, row] : rows_) {
    const auto [operation, ranks, size] = key;
    row.name = timeline::operation_name(operation);
    row.ranks = if_known(ranks);
    row.size = if_known(size);
    summary.collectives.push_back(std::move(row));
  }
  std::ranges::stable_sort(summary.collectives, std::greater(), &CollectiveFigures::time);
  return std::move(waits_);
}

}  // namespace tracebay::analysis
