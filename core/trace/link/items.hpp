// What an input tells the linker. An ordinal names an event, and rises in the order of reading.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>

#include "core/trace/timeline/event.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::linking {

using timeline::Flow;
using timeline::Kind;
using timeline::Sorter;

// A thread, or a track of a device.
struct Row {
  std::uint32_t process = 0;
  bool works_for_another = false;  // A thread that launches work on behalf of one that waits.
  std::span<const std::int64_t> later_cycles;  // Of its process: when they start, in order.
};

// Of slices with the same times, an earlier role is further out. Of the calls that share a
// correlation, only those of the earliest role can be launches.
enum class Role : std::uint8_t {
  step,
  range,
  op,
  scope,     // An operator's id that a framework pushed. It is no event.
  launch,    // Its producer says so.
  api_call,  // Into a vendor's runtime or driver.
  call,
  other,  // It only needs a lane.
};

constexpr Role role_of_call(Kind kind, bool is_launch) {
  if (is_launch) {
    return Role::launch;
  }
  return kind == Kind::runtime || kind == Kind::driver ? Role::api_call : Role::call;
}

struct ThreadSlice {
  std::int64_t start;
  std::int64_t end;
  std::uint64_t ordinal;
  std::uint64_t id;  // A call's correlation, or else the id that its producer gave it, if any.
  std::uint32_t row;
  std::uint16_t domain;  // Correlations mean something only within one.
  Role role;

  // Outer slices first. Ids rise as ranges begin. Without them, the outer was written later.
  bool operator<(const ThreadSlice& other) const {
    if (start != other.start) [[likely]] {
      return start < other.start;
    }
    return std::tuple(other.end, depth(), other.ordinal) < std::tuple(end, other.depth(), ordinal);
  }

private:
  [[nodiscard]] std::pair<Role, std::uint64_t> depth() const {
    return {std::max(role, Role::range), role <= Role::op ? id - 1 : 0};
  }
};

// An event on a device.
struct Work {
  std::uint64_t correlation;
  std::int64_t start;
  std::int64_t end;
  std::uint64_t ordinal;
  std::uint64_t owner;  // The id of a range or an operator that it names itself, or 0.
  std::uint32_t row;
  std::uint16_t domain;
  std::uint16_t lane;  // The linker's to choose.
  Kind kind;
  bool is_slice;
  bool ends_flow;
  bool owner_is_sure;  // Otherwise it counts only if no launch is found.

  bool operator<(const Work& other) const {
    return std::tie(domain, correlation, start, ordinal) <
           std::tie(other.domain, other.correlation, other.start, other.ordinal);
  }
};

// A vendor's own statement of where all events of a correlation belong.
struct VendorLink {
  std::uint64_t correlation;
  std::uint64_t ordinal;
  std::uint64_t id;
  std::uint16_t domain;
  bool is_range;  // Otherwise the id is a scope's.

  bool operator<(const VendorLink& other) const {
    return std::tie(domain, correlation, ordinal) <
           std::tie(other.domain, other.correlation, other.ordinal);
  }
};

struct Options {
  // A capture's are made whole here: work that overlaps gets lanes, ranges get spans, and only a
  // stated launch gets arrows. An imported trace has its own spans, and its device slices may nest.
  bool is_capture = false;
  bool needs_lanes = true;
};

}  // namespace tracebay::linking
