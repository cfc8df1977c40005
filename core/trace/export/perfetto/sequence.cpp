#include "core/trace/export/perfetto/sequence.hpp"

namespace tracebay::exporting::perfetto {
namespace {

constexpr std::uint32_t sequence_id = 1;
constexpr std::uint32_t step_clock = first_private_clock;

std::uint32_t& at_growing(std::vector<std::uint32_t>& items, std::size_t index) {
  if (index >= items.size()) {
    items.resize(index + 1);
  }
  return items[index];
}

}  // namespace

std::uint32_t Sequence::id_of(timeline::Symbol text) {
  if (text.id() == 0) {
    return texts_.intern(text.text()).id();
  }
  std::uint32_t& known = at_growing(known_, text.id());
  if (known == 0) {
    known = texts_.intern(text.text()).id();
  }
  return known;
}

std::uint64_t Sequence::intern(Interned table, timeline::Symbol text) {
  const std::uint32_t id = id_of(text);
  Table& sent = tables_[table];
  std::uint32_t& number = at_growing(sent.numbers, id);
  if (number == 0 || id == 0) {
    texts_full_ |= id == 0;
    number = ++sent.last_number;
    Message<Interned> interned(new_texts_);
    Message<InternedText> entry(interned, table);
    entry.add_uint32(InternedText::id, number);
    entry.add_string(InternedText::text, text.text().data(), text.text().size());
  }
  return number;
}

void Sequence::add_track(std::string_view descriptor) {
  packet_.clear();
  Message<Packet> packet(packet_);
  packet.add_uint32(Packet::sequence_id, sequence_id);
  packet.add_message(Packet::track_descriptor, descriptor.data(), descriptor.size());
  file_.add(packet_);
}

void Sequence::add_event(std::int64_t time, std::string_view event) {
  if (!started_) {
    restart(time);
  }
  packet_.clear();
  Message<Packet> packet(packet_);
  packet.add_uint64(Packet::timestamp, static_cast<std::uint64_t>(time - time_));
  packet.add_uint32(Packet::sequence_id, sequence_id);
  packet.add_uint32(Packet::sequence_flags, needs_state);
  if (!new_texts_.empty()) {
    packet.add_message(Packet::interned_data, new_texts_);
    new_texts_.clear();
  }
  packet.add_message(Packet::track_event, event.data(), event.size());
  file_.add(packet_);
  time_ = time;
  if (texts_full_) {
    forget();
  }
}

void Sequence::restart(std::int64_t time) {
  packet_.clear();
  {
    Message<Packet> packet(packet_);
    packet.add_uint32(Packet::sequence_id, sequence_id);
    packet.add_uint32(Packet::sequence_flags, state_cleared);
    Message<Defaults>(packet, Packet::defaults)
        .add_uint32(Defaults::timestamp_clock_id, step_clock);
    Message<ClockSnapshot> snapshot(packet, Packet::clock_snapshot);
    snapshot.add_uint32(ClockSnapshot::primary_trace_clock, realtime_clock);
    for (const std::uint32_t id : {realtime_clock, step_clock}) {
      Message<Clock> clock(snapshot, ClockSnapshot::clocks);
      clock.add_uint32(Clock::id, id);
      clock.add_uint64(Clock::timestamp, static_cast<std::uint64_t>(time));
      clock.add_bool(Clock::is_incremental, id == step_clock);
    }
  }
  file_.add(packet_);
  time_ = time;
  started_ = true;
}

// Once the table is full, both sides begin again, so that unique texts cost no memory.
void Sequence::forget() {
  texts_ = {};
  tables_.clear();
  known_.clear();
  texts_full_ = false;
  started_ = false;
}

}  // namespace tracebay::exporting::perfetto
