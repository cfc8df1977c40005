// Joins the calls, the vendors' links and the device work that share a correlation.
#pragma once

#include <cstdint>
#include <tuple>

#include "core/trace/link/links.hpp"

namespace tracebay::linking {

class Owners;

struct Call {
  std::uint64_t correlation;
  std::int64_t start;
  std::int64_t end;
  std::uint64_t ordinal;
  Context context;
  std::uint32_t row;
  std::uint16_t domain;
  Role role;

  bool operator<(const Call& other) const {
    return std::tie(domain, correlation, role, start, other.end, ordinal) <
           std::tie(other.domain, other.correlation, other.role, other.start, end, other.ordinal);
  }
};

struct Join {
  struct Rules {
    bool renumber;
    Role last_with_arrows;
  };

  Sorter<Call> calls;
  Sorter<Work> work;
  Sorter<VendorLink> links;

  void run(Rules rules, Owners& owners, Links& out);
};

}  // namespace tracebay::linking
