// What rows are joined to: launches, operators and ranges by the linker's number, and steps by
// time.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/trace/tables/paged_file.hpp"
#include "core/trace/timeline/collective.hpp"
#include "core/trace/timeline/sorter.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::tables {

struct Collective {
  std::string_view communicator;
  std::optional<std::int64_t> sequence;
  std::optional<std::int64_t> bytes;

  // It points into `args`.
  static Collective of(const timeline::CollectiveArgs& args) {
    return {args.communicator, args.sequence, args.bytes};
  }

  void fill_from(const Collective& other) {
    if (communicator.empty() && !other.communicator.empty()) {
      communicator = other.communicator;
      sequence = other.sequence;
    }
    bytes = bytes ? bytes : other.bytes;
  }
};

// A launch, an operator or a range.
struct Numbered {
  timeline::Symbol name;
  std::uint64_t parent = 0;
  std::int64_t duration = 0;
  std::int64_t thread = -1;
  Collective collective;

  static void transfer(auto& self, auto& io) {
    io(self.name, self.parent, self.duration, self.thread, self.collective.communicator,
       self.collective.sequence, self.collective.bytes);
  }
};

// Add every event, finish, and then look things up.
class Context {
public:
  explicit Context(std::size_t process_count) : steps_(process_count) {}

  void add(const timeline::Event& event, std::uint32_t process);
  void finish();

  // The latest step to have begun by then, unless it has ended.
  [[nodiscard]] std::optional<std::uint64_t> step_at(std::uint32_t process,
                                                     std::int64_t time) const;

  // For one thread.
  class Finder {
  public:
    explicit Finder(const Context& context)
        : count_(context.count_), places_(context.places_), entries_(context.entries_) {}

    // Its texts live until forget().
    std::optional<Numbered> find(std::uint64_t number);
    void forget() { texts_.clear(); }

  private:
    std::uint64_t count_;
    PagedFile::Cache places_;
    PagedFile::Cache entries_;
    timeline::Batch texts_;
  };

private:
  struct Place {
    std::uint64_t offset = 0;
    std::size_t size = 0;
  };

  struct NumberedPlace {
    std::uint64_t number;
    Place place;

    bool operator<(const NumberedPlace& other) const { return number < other.number; }
  };

  struct Step {
    std::int64_t start;
    std::int64_t end;
    std::uint64_t number;
  };

  std::vector<std::vector<Step>> steps_;  // By process.
  PagedFile entries_;
  timeline::Sorter<NumberedPlace> unsorted_;
  PagedFile places_;  // An array, since the linker counts from 1.
  std::uint64_t count_ = 0;
  std::vector<char> packed_;
};

}  // namespace tracebay::tables
