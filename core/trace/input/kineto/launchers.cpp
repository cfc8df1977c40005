#include "core/trace/input/kineto/launchers.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>

#include "core/trace/timeline/sorter.hpp"

namespace tracebay::import {
namespace {

struct Use {
  std::uint64_t correlation;
  std::uint32_t row;
  bool on_device;

  bool operator<(const Use& other) const {
    return std::tie(correlation, on_device) < std::tie(other.correlation, other.on_device);
  }
};

// By the correlations that only one process has. Gives whether work had any other.
bool follow_correlations(timeline::Sorter<Use>& uses, std::vector<Row>& rows) {
  bool any_shared = false;
  for (uses.rewind(); uses.peek() != nullptr;) {
    const Use first = *uses.peek();
    bool is_shared = false;
    for (; uses.peek() != nullptr && uses.peek()->correlation == first.correlation; uses.pop()) {
      Row& row = rows[uses.peek()->row];
      if (!uses.peek()->on_device) {
        is_shared |= row.pid != rows[first.row].pid;
      } else if (is_shared) {
        any_shared = true;
      } else if (!first.on_device) {
        row.launcher = first.row;
      }
    }
  }
  return any_shared;
}

}  // namespace

Launchers find_launchers(const EventStore& store, std::vector<Row>& rows) {
  const auto caller = std::ranges::find_if(rows, &Row::has_calls);
  if (std::ranges::all_of(
          rows, [&](const Row& row) { return !row.has_calls || row.pid == caller->pid; })) {
    for (Row& row : caller != rows.end() ? std::span(rows) : std::span<Row>()) {
      row.launcher = static_cast<std::uint32_t>(caller - rows.begin());
    }
    return {};
  }

  timeline::Sorter<Use> uses;
  // Tools merge traces by putting one after the other, and each starts with its threads.
  std::optional<std::uint32_t> latest_caller;
  std::map<std::string_view, std::optional<std::uint32_t>> guesses;  // By a device's pid.
  store.for_each([&](const StoredEvent& event, std::uint64_t) {
    const Row& row = rows[event.row];
    if (row.place == Place::device) {
      guesses.emplace(row.pid, latest_caller);
    } else if (row.has_calls) {
      latest_caller = event.row;
    }
    if (event.correlation != 0) {
      uses.push({event.correlation, event.row, row.place == Place::device});
    }
  });
  Launchers launchers{.share_correlations = follow_correlations(uses, rows)};
  for (const Row& row : rows) {
    if (row.launcher) {
      guesses.erase(row.pid);
    }
  }
  for (Row& row : rows) {
    if (launchers.share_correlations && guesses.contains(row.pid)) {
      row.launcher = guesses[row.pid];
      launchers.are_guessed = true;
    }
  }
  return launchers;
}

}  // namespace tracebay::import
