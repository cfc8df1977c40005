// Parsed events, kept in a temporary file until the end of their trace says what they mean.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/trace/timeline/file_io.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::import {

// Shared by all files, so that a thousand ranks cost one descriptor and one copy of each name.
struct Storage {
  std::shared_ptr<timeline::SpillFile> file = std::make_shared<timeline::SpillFile>();
  std::shared_ptr<timeline::Symbols> symbols = std::make_shared<timeline::Symbols>();
};

struct StoredEvent {
  timeline::Symbol category;
  timeline::Symbol name;
  std::int64_t start = 0;  // In ns after the file's base time.
  std::int64_t end = 0;
  std::int64_t stream = -1;
  std::uint64_t correlation = 0;
  std::uint64_t external_id = 0;
  std::uint32_t row = 0;
  std::uint16_t arg_count = 0;
  timeline::Kind kind = timeline::Kind::other;
  timeline::Shape shape = timeline::Shape::slice;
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
  explicit EventStore(Storage storage) : storage_(std::move(storage)) {}

  // Events are numbered from 0, in the order in which they are added.
  std::uint64_t add(const PackedEvent& event);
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

private:
  struct Block {
    std::uint64_t offset;
    std::size_t size;
  };

  void close_block();
  std::string_view load(std::size_t index, timeline::Batch& batch) const;
  static StoredEvent unpack(std::string_view& bytes, timeline::Batch& batch,
                            std::span<timeline::Arg>& args);

  Storage storage_;
  std::vector<Block> blocks_;
  std::string open_block_;
  std::uint64_t event_count_ = 0;
};

}  // namespace tracebay::import
