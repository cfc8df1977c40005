// Gives work to the ranges and operators that own it.
#pragma once

#include <span>

#include "core/trace/link/links.hpp"
#include "core/trace/link/spans.hpp"

namespace tracebay::linking {

class Owners {
public:
  struct Needs {
    bool finds_ids;
    bool makes_spans;
  };

  Owners(std::span<const Row> rows, Links& links, Needs needs)
      : rows_(rows), links_(links), needs_(needs) {}

  // `inside` is the context of a call directly in it.
  void add_owner(const ThreadSlice& slice, const Nesting& nesting, const Context& inside);
  // An owner that the work names replaces that of the linkage, if there is one with that id.
  void add_work(const Work& work, const Linkage& linkage);
  void finish();

private:
  using Key = std::pair<std::uint32_t, std::uint64_t>;  // A process and an id.

  struct Owner {
    std::uint64_t id;
    Context inside;
    std::uint32_t process;
    bool is_operator;

    [[nodiscard]] Key key() const { return {process, id}; }
    bool operator<(const Owner& other) const { return key() < other.key(); }
  };

  struct Claim {
    Work work;
    Linkage linkage;
    std::uint32_t process;

    [[nodiscard]] Key key() const { return {process, work.owner}; }
    bool operator<(const Claim& other) const { return key() < other.key(); }
  };

  void settle(const Work& work, const Linkage& linkage);

  std::span<const Row> rows_;
  Links& links_;
  Needs needs_;
  Sorter<Owner> owners_;
  Sorter<Claim> claims_;
  SpanFinder spans_;
};

}  // namespace tracebay::linking
