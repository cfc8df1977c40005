// Parsed events, kept in a temporary file until the end of their trace says what they mean.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/trace/timeline/shared_storage.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::import {

struct StoredEvent {
  timeline::Symbol category;
  timeline::Symbol name;
  std::int64_t start = 0;  // In ns after the file's base time.
  std::int64_t end = 0;
  std::int64_t stream = -1;
  std::uint64_t correlation = 0;
  std::uint64_t external_id = 0;
  std::uint64_t linked_range = 0;
  std::uint32_t row = 0;
  std::uint16_t arg_count = 0;
  timeline::Kind kind = timeline::Kind::other;
  timeline::Shape shape = timeline::Shape::slice;
  bool states_kind = false;
  bool has_members = false;
  bool is_launch = false;  // An arrow starts at it.
};

// An event and its arguments as bytes. An interned symbol is stored as it is, since its table
// outlives the store; any other text follows the struct that points to it.
class PackedEvent {
public:
  void begin(const StoredEvent& event);
  void add(const timeline::Arg& arg);

  StoredEvent& event() { return event_; }
  [[nodiscard]] std::size_t size() const { return sizeof(*this) + tail_.size(); }
  void append_to(std::string& block) const;

private:
  void add_text(timeline::Symbol symbol);

  StoredEvent event_;
  std::string tail_;
};

class EventStore {
public:
  explicit EventStore(std::shared_ptr<timeline::SpillFile> file) : file_(std::move(file)) {}

  void add(const PackedEvent& event);
  // If the latest event has this correlation.
  void mark_as_launch(std::uint64_t correlation);
  void finish();

  [[nodiscard]] std::uint64_t event_count() const { return event_count_; }
  [[nodiscard]] std::size_t block_count() const { return blocks_.size(); }

  // Calls visit(StoredEvent, args) for each event of a block. Texts live as long as the batch.
  template <typename Visit>
  void read_block(std::size_t index, timeline::Batch& batch, Visit visit) const {
    for (std::string_view bytes = load(index, batch); !bytes.empty();) {
      std::span<timeline::Arg> args;
      const StoredEvent event = unpack(bytes, batch, args);
      visit(event, args);
    }
  }

  // Calls visit(StoredEvent, ordinal) for each event. Ordinals count from 0.
  template <typename Visit>
  void for_each(Visit visit) const {
    timeline::Batch batch;
    std::uint64_t ordinal = 0;
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      batch.clear();
      read_block(index, batch, [&](const StoredEvent& event, auto) { visit(event, ordinal++); });
    }
  }

private:
  struct Block {
    std::uint64_t offset;
    std::size_t size;
  };

  void close_block();
  std::string_view load(std::size_t index, timeline::Batch& batch) const;
  static StoredEvent unpack(std::string_view& bytes, timeline::Batch& batch,
                            std::span<timeline::Arg>& args);

  std::shared_ptr<timeline::SpillFile> file_;
  std::vector<Block> blocks_;
  std::string open_block_;
  std::size_t latest_ = 0;  // Where in it the latest event starts.
  std::uint64_t event_count_ = 0;
};

}  // namespace tracebay::import
