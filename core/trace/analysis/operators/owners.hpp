// The device time that ranges, or operators, launched: themselves and through those inside them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/trace/analysis/name_table.hpp"
#include "core/trace/analysis/operators/shapes.hpp"
#include "core/trace/analysis/summary.hpp"
#include "core/trace/timeline/event.hpp"
#include "core/trace/timeline/sorter.hpp"

namespace tracebay::analysis {

class OwnerTally {
public:
  // `graph_key` is the argument that names the owners of replayed work.
  explicit OwnerTally(std::string_view graph_key) : graph_key_(graph_key) {}

  // One that is not listed, such as a step, only passes its work on.
  void add_range(const timeline::Event& range, bool is_listed);
  void add_operator(const timeline::Event& op, std::uint32_t process);
  void add_work(const timeline::Event& work, std::uint64_t owner);

  struct Figures {
    std::vector<OwnerFigures> by_name;   // In no order.
    std::vector<ShapeFigures> by_shape;  // Those with device time, the weightiest first.
  };

  // `plural` names them in a notice.
  Figures finish(const std::string& plural, std::vector<std::string>& notices);

private:
  static constexpr std::uint32_t none = ~std::uint32_t{0};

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
    std::uint32_t shape = none;
    std::uint64_t sequence = 0;  // With its process. 0 is none.
    bool is_stretch = false;
    bool is_backward = false;
    bool is_wrapper = false;  // Autograd's, around one backward operator.

    bool operator<(const Owner& other) const { return number < other.number; }
  };

  class Summing;

  void add_replayed(std::string_view path, std::int64_t time);

  std::string_view graph_key_;
  std::vector<Launched> replayed_;  // By name.
  std::uint64_t replay_count_ = 0;
  NameTable names_{std::size_t{16} << 20};
  ShapeTable shapes_;
  timeline::Sorter<Owner> owners_;
  timeline::Sorter<Launched> work_;
  Launched latest_;  // Neighbours mostly share an owner, so they are added up before sorting.
};

}  // namespace tracebay::analysis
