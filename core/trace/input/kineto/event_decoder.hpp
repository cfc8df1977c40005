// From the JSON of each event to the store, the rows and the launch join.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/trace/input/kineto/event_store.hpp"
#include "core/trace/input/kineto/header.hpp"
#include "core/trace/input/kineto/json_scanner.hpp"
#include "core/trace/input/kineto/launch_join.hpp"
#include "core/trace/input/kineto/overlaps.hpp"
#include "core/trace/input/kineto/rows.hpp"

namespace tracebay::import {

// Of the "B" events that wait for their "E".
inline constexpr std::size_t max_unfinished_size = std::size_t{32} << 20;

// All that the events of one file give.
struct ParsedEvents {
  explicit ParsedEvents(const Storage& storage)
      : store(storage), join(storage), overlaps(storage) {}

  EventStore store;
  Rows rows;
  LaunchJoin join;
  Overlaps overlaps;
  std::set<std::int64_t> peers;  // The devices that copies name.
  timeline::CountByReason left_out;
  std::uint64_t with_phase = 0;
  std::uint64_t other_arrows = 0;  // Those that do not lead from a launch to its work.
  std::int64_t start = std::numeric_limits<std::int64_t>::max();
  std::int64_t end = std::numeric_limits<std::int64_t>::min();
  std::uint64_t max_correlation = 0;
  std::uint64_t max_external_id = 0;
};

class EventDecoder {
public:
  EventDecoder(ParsedEvents& out, const Header& header, timeline::Symbols& symbols,
               bool figures_only)
      : out_(out), header_(header), symbols_(symbols), figures_only_(figures_only) {}

  void add(const JsonValue& json);
  void finish();

private:
  struct Fields;

  void add_title(const Fields& fields, const JsonValue& json);
  void add_timed(const Fields& fields, const JsonValue& json);
  void pack(const Fields& fields, const JsonValue& json, StoredEvent event);
  void pack_args(const JsonValue& json, PackedEvent& packed);
  void pack_arg(std::string_view key, const JsonMember& arg, PackedEvent& packed);
  void end_slice(const Fields& fields, const JsonValue& json, std::int64_t end);
  void keep(PackedEvent& packed);
  Category category(timeline::Symbol name);

  ParsedEvents& out_;
  const Header& header_;
  timeline::Symbols& symbols_;
  bool figures_only_;
  std::vector<std::optional<Category>> categories_;  // By symbol.
  PackedEvent packed_;
  std::map<std::pair<std::string, std::string>, std::vector<PackedEvent>> unfinished_;
  std::size_t unfinished_size_ = 0;
};

}  // namespace tracebay::import
