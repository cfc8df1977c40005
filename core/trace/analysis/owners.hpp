// The device time that ranges, or operators, launched: themselves and through those inside them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/trace/analysis/name_table.hpp"
#include "core/trace/analysis/summary.hpp"
#include "core/trace/timeline/event.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::analysis {

class OwnerTally {
public:
  // `graph_key` is the argument that names the owners of replayed work.
  explicit OwnerTally(std::string_view graph_key) : graph_key_(graph_key) {}

  // `number` is the linker's. One that is not listed, such as a step, only passes its work on.
  void add_owner(const timeline::Event& owner, std::uint64_t number, bool is_listed);
  void add_work(const timeline::Event& work, std::uint64_t owner);

  // In no order. `plural` names them in a notice.
  std::vector<OwnerFigures> finish(const std::string& plural, std::vector<std::string>& notices);

private:
  struct Launched {
    std::uint64_t owner = 0;
    std::int64_t count = 0;
    std::int64_t time = 0;
    std::int64_t self_time = 0;

    bool operator<(const Launched& other) const { return owner < other.owner; }
    void add(const Launched& other) {
      count += other.count;
      add_to(time, other.time);
      add_to(self_time, other.self_time);
    }
  };

  struct Owner {
    std::uint64_t number;
    std::uint64_t parent;
    std::int64_t start;
    std::int64_t end;
    std::uint32_t name;
    bool is_stretch;

    bool operator<(const Owner& other) const { return number < other.number; }
  };

  class Summing;

  void add_replayed(std::string_view path, std::int64_t time);

  std::string_view graph_key_;
  std::vector<Launched> replayed_;  // By name.
  std::uint64_t replay_count_ = 0;
  NameTable names_{std::size_t{16} << 20};
  timeline::Sorter<Owner> owners_;
  timeline::Sorter<Launched> work_;
  Launched latest_;  // Neighbours mostly share an owner, so they are added up before sorting.
};

}  // namespace tracebay::analysis
