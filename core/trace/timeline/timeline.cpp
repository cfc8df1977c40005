#include "core/trace/timeline/timeline.hpp"

#include <algorithm>

namespace tracebay::timeline {
namespace {

constexpr std::size_t block_size = std::size_t{256} << 10;

}  // namespace

void Batch::clear() {
  events.clear();
  begins_other_processes = false;
  blocks_used_ = allocated_ = 0;
  free_ = limit_ = nullptr;
}

void Batch::next_block(std::size_t size) {
  if (blocks_used_ == blocks_.size()) {
    blocks_.emplace_back();
  }
  Block& block = blocks_[blocks_used_++];
  if (block.size < size) {
    block.size = std::max(size, block_size);
    block.bytes = std::make_unique_for_overwrite<char[]>(block.size);
  }
  free_ = block.bytes.get();
  limit_ = free_ + block.size;
}

std::string_view Batch::keep(std::string_view text) {
  char* copy = allocate(text.size());
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

void Batch::add_arg(Event& event, const Arg& arg) {
  const std::span<Arg> args = allocate_args(event.args.size() + 1);
  *std::ranges::copy(event.args, args.begin()).out = arg;
  event.args = args;
}

}  // namespace tracebay::timeline
