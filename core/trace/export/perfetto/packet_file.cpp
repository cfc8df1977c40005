#include "core/trace/export/perfetto/packet_file.hpp"

#include <zlib.h>

#include <new>

#include "core/trace/export/perfetto/schema.hpp"

namespace tracebay::exporting::perfetto {
namespace {

// Perfetto asks that a compressed packet stay under 512 KB.
constexpr std::size_t block_size = std::size_t{448} << 10;
constexpr int compression_level = 6;

}  // namespace

void PacketFile::add(std::string_view packet) {
  if (block_.size() + packet.size() > block_size) {
    flush();
  }
  Message<Trace>(block_).add_bytes(Trace::packet, packet.data(), packet.size());
}

void PacketFile::flush() {
  if (block_.empty()) {
    return;
  }
  uLongf size = compressBound(block_.size());
  compressed_.resize(size);
  if (compress2(reinterpret_cast<Bytef*>(compressed_.data()), &size,
                reinterpret_cast<const Bytef*>(block_.data()), block_.size(),
                compression_level) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string wrapped;
  {
    Message<Trace> trace(wrapped);
    Message<Packet>(trace, Trace::packet)
        .add_bytes(Packet::compressed_packets, compressed_.data(), size);
  }
  file_.write(wrapped);
  block_.clear();
}

}  // namespace tracebay::exporting::perfetto
