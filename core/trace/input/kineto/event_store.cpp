#include "core/trace/input/kineto/event_store.hpp"

namespace tracebay::import {
namespace {

using timeline::Arg;
using timeline::Symbol;

constexpr std::size_t block_size = std::size_t{192} << 10;

template <typename Struct>
void put(std::string& bytes, const Struct& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

std::string_view take_text(std::string_view& bytes, std::size_t size) {
  const std::string_view text = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return text;
}

template <typename Struct>
Struct take(std::string_view& bytes) {
  Struct value;
  take_text(bytes, sizeof(value)).copy(reinterpret_cast<char*>(&value), sizeof(value));
  return value;
}

void restore(Symbol& symbol, std::string_view& bytes) {
  if (symbol.id() == 0) {
    symbol = Symbol(take_text(bytes, symbol.text().size()));
  }
}

bool has_text(const Arg& arg) {
  return arg.type == timeline::Type::text || arg.type == timeline::Type::json;
}

}  // namespace

void PackedEvent::begin(const StoredEvent& event) {
  event_ = event;
  tail_.clear();
  add_text(event.category);
  add_text(event.name);
}

void PackedEvent::add(const Arg& arg) {
  ++event_.arg_count;
  put(tail_, arg);
  add_text(arg.key);
  if (has_text(arg)) {
    tail_ += arg.text();
  }
}

void PackedEvent::add_text(Symbol symbol) {
  if (symbol.id() == 0) {
    tail_ += symbol.text();
  }
}

void PackedEvent::append_to(std::string& block) const {
  put(block, event_);
  block += tail_;
}

void EventStore::add(const PackedEvent& event) {
  if (open_block_.size() >= block_size) {
    close_block();
  }
  latest_ = open_block_.size();
  event.append_to(open_block_);
  ++event_count_;
}

void EventStore::mark_as_launch(std::uint64_t correlation) {
  if (!open_block_.empty()) {
    std::string_view bytes = std::string_view(open_block_).substr(latest_);
    auto event = take<StoredEvent>(bytes);
    event.is_launch |= event.correlation == correlation;
    open_block_.replace(latest_, sizeof event, reinterpret_cast<const char*>(&event), sizeof event);
  }
}

void EventStore::close_block() {
  const std::uint64_t offset = file_->append(open_block_.data(), open_block_.size());
  blocks_.push_back({offset, open_block_.size()});
  open_block_.clear();
}

void EventStore::finish() {
  if (!open_block_.empty()) {
    close_block();
  }
  open_block_.shrink_to_fit();
}

std::string_view EventStore::load(std::size_t index, timeline::Batch& batch) const {
  const Block& block = blocks_[index];
  char* const bytes = batch.allocate(block.size);
  file_->read(block.offset, bytes, block.size);
  return {bytes, block.size};
}

StoredEvent EventStore::unpack(std::string_view& bytes, timeline::Batch& batch,
                               std::span<Arg>& args) {
  auto event = take<StoredEvent>(bytes);
  restore(event.category, bytes);
  restore(event.name, bytes);
  args = batch.allocate_args(event.arg_count);
  for (Arg& arg : args) {
    arg = take<Arg>(bytes);
    restore(arg.key, bytes);
    if (has_text(arg)) {
      arg.value.text = take_text(bytes, arg.length).data();
    }
  }
  return event;
}

}  // namespace tracebay::import
