// From the JSON of each event to the store and the rows.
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
#include "core/trace/input/kineto/rows.hpp"

namespace tracebay::import {

// The most memory for "B" events that wait for their "E".
inline constexpr std::size_t max_unfinished_size = std::size_t{32} << 20;

// All that the events of one file give.
struct ParsedEvents {
  EventStore store;
  Rows rows;
  std::set<std::int64_t> peers;  // The devices that copies name.
  timeline::CountByReason left_out;
  std::uint64_t with_phase = 0;
  bool has_stacks = false;
  timeline::CountByReason not_exported;  // Parts of events, and what is no event.
  std::set<std::string> categories;      // The first few.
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

  // A "B" event that waits for its "E".
  struct OpenSlice {
    PackedEvent packed;
    std::map<std::size_t, std::size_t>
        values;  // From the hashes of its keys to those of its values.

    [[nodiscard]] std::size_t size() const { return packed.size() + 64 * (values.size() + 1); }
  };

  void add_title(const Fields& fields, const JsonValue& json);
  void add_timed(const Fields& fields, const JsonValue& json);
  void pack(const Fields& fields, const JsonValue& json, StoredEvent event);
  void pack_args(const JsonValue& json, PackedEvent& packed);
  bool take_core_arg(const JsonMember& arg, PackedEvent& packed);
  void pack_value(std::string_view key, const JsonMember& value, bool is_member,
                  PackedEvent& packed);
  void end_slice(const Fields& fields, const JsonValue& json, std::int64_t end);
  void keep(PackedEvent& packed);
  timeline::Category category(timeline::Symbol name);

  ParsedEvents& out_;
  const Header& header_;
  timeline::Symbols& symbols_;
  bool figures_only_;
  std::vector<std::optional<timeline::Category>> categories_;  // By symbol.
  PackedEvent packed_;
  std::map<std::pair<std::string, std::string>, std::vector<OpenSlice>> unfinished_;
  std::size_t unfinished_size_ = 0;
};

}  // namespace tracebay::import
