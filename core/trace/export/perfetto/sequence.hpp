// One sequence of packets, and the state that makes them small: texts are sent once and then
// named by number, and each time is the step from the one before.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/trace/export/perfetto/packet_file.hpp"
#include "core/trace/export/perfetto/schema.hpp"
#include "core/trace/timeline/symbols.hpp"

namespace tracebay::exporting::perfetto {

class Sequence {
public:
  explicit Sequence(PacketFile& file) : file_(file) {}

  // The number that stands for the text in the next event.
  std::uint64_t intern(Interned table, timeline::Symbol text);

  // Each takes an encoded message. Times are Unix ns, and never go back.
  void add_track(std::string_view descriptor);
  void add_event(std::int64_t time, std::string_view event);

private:
  // Each counts for itself, so that most numbers fit one byte.
  struct Table {
    std::vector<std::uint32_t> numbers;  // By id in texts_; 0 until the text is sent.
    std::uint32_t last_number = 0;
  };

  std::uint32_t id_of(timeline::Symbol text);
  void restart(std::int64_t time);
  void forget();

  PacketFile& file_;
  bool started_ = false;  // Whether the reader has our state.
  std::int64_t time_ = 0;
  timeline::Symbols texts_;
  std::map<Interned, Table> tables_;
  std::vector<std::uint32_t> known_;  // From the timeline's symbol ids to those of texts_.
  bool texts_full_ = false;
  std::string new_texts_;
  std::string packet_;
};

}  // namespace tracebay::exporting::perfetto
