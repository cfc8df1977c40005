#include "core/trace/export/perfetto/packet_file.hpp"

#include <zlib.h>

#include <new>

namespace tracebay::exporting::perfetto {
namespace {

// Perfetto asks that a compressed packet stay under 512 KB.
constexpr std::size_t block_size = std::size_t{448} << 10;
constexpr int compression_level = 6;

}  // namespace

void PacketFile::make_room(std::size_t size) {
  flush();
  block_.resize(std::max(size, block_size));
}

void PacketFile::flush() {
  if (size_ == 0) {
    return;
  }
  uLongf size = compressBound(size_);
  compressed_.resize(size);
  if (compress2(reinterpret_cast<Bytef*>(compressed_.data()), &size,
                reinterpret_cast<const Bytef*>(block_.data()), size_, compression_level) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string wrapped;
  {
    Message<Trace> trace(wrapped);
    Message<Packet>(trace, Trace::packet)
        .add_bytes(Packet::compressed_packets, compressed_.data(), size);
  }
  file_.write(wrapped);
  size_ = 0;
}

}  // namespace tracebay::exporting::perfetto
