// An event, or one value of a counter, on its way into a table.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/trace/tables/context.hpp"
#include "core/trace/tables/table.hpp"

namespace tracebay::tables {

// The members are those of an Event, unless they say otherwise.
struct Row {
  timeline::Kind kind = timeline::Kind::other;
  timeline::Shape shape = timeline::Shape::slice;
  std::uint32_t source = 0;
  timeline::Symbol category;
  timeline::Symbol name;
  std::int64_t start = 0;
  std::int64_t duration = 0;
  std::optional<std::int64_t> launch_delay;
  std::int64_t thread = -1;
  std::int64_t device = -1;
  std::int64_t stream = -1;
  std::uint64_t correlation = 0;  // The vendor's.
  std::uint64_t launch = 0;
  std::uint64_t range = 0;
  std::uint64_t op = 0;
  std::uint64_t parent = 0;
  std::string_view args;  // A JSON object, or empty.

  std::string_view role;  // Of a range: "range", "step" or "stretch".

  // Of device work.
  Collective collective;
  std::string_view graph_operators;
  std::string_view graph_ranges;

  // Of a counter.
  double value = 0;
  std::string_view unit;
  timeline::Symbol kernel;

  // The start and the duration are stored as the key that it is sorted by.
  static void transfer(auto& row, auto& io) {
    io(row.kind, row.shape, row.source, row.category, row.name, row.launch_delay, row.thread,
       row.device, row.stream, row.correlation, row.launch, row.range, row.op, row.parent, row.args,
       row.role, row.collective.communicator, row.collective.sequence, row.collective.bytes,
       row.graph_operators, row.graph_ranges, row.value, row.unit, row.kernel);
  }
};

// The one table that has the event itself. For a sample it is that of counters.
Table table_of(const timeline::Event& event);

class RowMaker {
public:
  // Its texts live as long as the event's, and until the next call.
  Row row_of(const timeline::Event& event, Table table);

private:
  std::vector<char> args_;
  timeline::CollectiveArgs collective_;
};

}  // namespace tracebay::tables
