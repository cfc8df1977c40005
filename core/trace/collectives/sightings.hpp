// Finds each rank's part in each collective.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/trace/timeline/collective.hpp"
#include "core/trace/timeline/info.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::collectives {

using timeline::Operation;

inline constexpr int unknown = -1;

// What the arguments say, in a form that can be sorted on disk.
struct Description {
  std::uint64_t communicator = 0;  // A hash of its name. 0 if it has none.
  std::int64_t sequence = unknown;
  std::int64_t bytes = unknown;
  std::int32_t group_size = unknown;
  Operation operation = Operation::other;
  bool bytes_are_a_share = false;

  static Description of(const timeline::Event& event);
  void fill_from(const Description& other);
};

// Who takes part. Its sightings may come from several files.
struct Member {
  std::int32_t rank = unknown;
  std::int32_t device = unknown;  // None if the host carries the collective out.
  std::uint32_t host = 0;

  auto operator<=>(const Member&) const = default;
};

struct Sighting : Description {
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t launched = 0;
  Member member;
  std::uint32_t process = 0;

  [[nodiscard]] std::int64_t duration() const { return end - start; }
};

// Numbers the clocks of some processes: one for each host, or for each rank that names no host.
class Hosts {
public:
  explicit Hosts(std::span<const timeline::Process> processes);

  [[nodiscard]] std::size_t count() const { return names_.size(); }
  [[nodiscard]] std::uint32_t of(std::size_t process) const { return by_process_[process]; }
  [[nodiscard]] const std::string& name(std::uint32_t host) const { return names_[host]; }

private:
  std::vector<std::string> names_;
  std::vector<std::uint32_t> by_process_;
};

// Takes the slices of one timeline, in any order.
class SightingFinder {
public:
  // The timeline's processes are those of `hosts` from `first_process` on.
  SightingFinder(const timeline::Info& info, const Hosts& hosts, std::uint32_t first_process = 0)
      : info_(info), hosts_(hosts), first_process_(first_process) {}

  void add(const timeline::Event& slice) {
    if (slice.kind == timeline::Kind::communication || slice.range != 0 || slice.op != 0) {
      consider(slice);
    }
  }

  void finish(const std::function<void(const Sighting&)>& take);

private:
  // In a capture, a kernel's arguments are on the operator or the range that launched it.
  struct Owned {
    std::uint64_t owner;  // The one to ask next.
    std::uint64_t range;
    Operation by_name;
    Sighting sighting;

    bool operator<(const Owned& other) const { return owner < other.owner; }
  };

  struct Owner {
    std::uint64_t ordinal;
    Description description;

    bool operator<(const Owner& other) const { return ordinal < other.ordinal; }
  };

  void consider(const timeline::Event& slice);
  void ask_owners(timeline::Sorter<Owned>& work, const std::function<void(Owned)>& take);

  const timeline::Info& info_;
  const Hosts& hosts_;
  std::uint32_t first_process_;
  timeline::Sorter<Owned> work_;
  timeline::Sorter<Owner> owners_;
};

}  // namespace tracebay::collectives
