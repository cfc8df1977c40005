// A Perfetto trace file: the packets of one sequence, deflated in blocks.
#pragma once

#include <memory>
#include <string>

#include "core/trace/export/output_file.hpp"
#include "core/trace/export/perfetto/schema.hpp"
#include "core/trace/export/perfetto/wire.hpp"

struct libdeflate_compressor;

namespace tracebay::exporting::perfetto {

class PacketFile {
public:
  explicit PacketFile(OutputFile& file);

  // `fill` writes at most `most` bytes of fields, as in wire.hpp.
  template <typename Fill>
  void add(std::size_t most, Fill fill) {
    if (size_ + most + 2 * field_room > block_.size()) [[unlikely]] {
      make_room(most + 2 * field_room);
    }
    const char* const end = put_message(&block_[size_], Trace::packet, [&](char* out) {
      return fill(put_number(out, Packet::sequence_id, 1));
    });
    size_ = static_cast<std::size_t>(end - block_.data());
  }

  void add(const Message<Packet>& packet) {
    add(packet.bytes.size(), [&](char* out) { return std::ranges::copy(packet.bytes, out).out; });
  }

  void flush();

private:
  void make_room(std::size_t size);

  OutputFile& file_;
  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor_;
  std::string block_;
  std::size_t size_ = 0;
  std::string compressed_;
};

}  // namespace tracebay::exporting::perfetto
