// The fields of a TrackEvent that depend neither on its track nor on the events before it. Texts
// are sent once and then named by number, as far as a bounded table holds them.
#pragma once

#include <cstdint>
#include <vector>

#include "core/trace/export/perfetto/packet_file.hpp"
#include "core/trace/export/perfetto/schema.hpp"
#include "core/trace/timeline/event.hpp"

namespace tracebay::exporting::perfetto {

class EventEncoder {
public:
  explicit EventEncoder(PacketFile& file) : file_(file) {}

  static std::size_t room_for(const timeline::Event& event);
  char* put(char* out, const timeline::Event& event);

private:
  // Each counts for itself, so that most numbers fit one byte.
  struct Table {
    Interned field;
    std::uint32_t limit = timeline::Symbols::max_id;
    std::vector<std::uint32_t> by_symbol;  // 0 until the text is sent.
    std::vector<std::uint32_t> by_text;    // By id in texts_.
    std::uint32_t last_number = 0;
  };

  // 0 if there is no room.
  std::uint32_t number_of(Table& table, timeline::Symbol text);
  std::uint32_t look_up(Table& table, timeline::Symbol text);
  template <typename Field>
  char* put_symbol(char* out, Table& table, timeline::Symbol text, Field by_number, Field in_full);
  char* put_value(char* out, const timeline::Arg& arg);

  PacketFile& file_;
  timeline::Symbols texts_;
  Table categories_{Interned::categories};
  Table names_{Interned::names};
  Table keys_{Interned::annotation_names};
  Table strings_{Interned::annotation_strings,
                 timeline::Symbols::max_id / 2};                  // These may all differ.
  std::vector<std::pair<const char*, std::uint32_t>> core_keys_;  // By the literal's address.
};

}  // namespace tracebay::exporting::perfetto
