#include "core/trace/export/perfetto/packet_file.hpp"

#include <libdeflate.h>

#include <new>

namespace tracebay::exporting::perfetto {
namespace {

// Perfetto asks that a compressed packet stay under 512 KB.
constexpr std::size_t block_size = 500'000;
constexpr int compression_level = 6;

}  // namespace

PacketFile::PacketFile(OutputFile& file)
    : file_(file),
      compressor_(libdeflate_alloc_compressor(compression_level), libdeflate_free_compressor) {
  if (!compressor_) {
    throw std::bad_alloc();
  }
}

void PacketFile::make_room(std::size_t size) {
  flush();
  block_.resize(std::max(size, block_size));
}

void PacketFile::flush() {
  if (size_ == 0) {
    return;
  }
  compressed_.resize(libdeflate_zlib_compress_bound(compressor_.get(), size_));
  const std::size_t size = libdeflate_zlib_compress(compressor_.get(), block_.data(), size_,
                                                    compressed_.data(), compressed_.size());
  Message<Packet> packet;
  packet.text(Packet::compressed_packets, {compressed_.data(), size});
  file_.write(Message<Trace>().message(Trace::packet, packet).bytes);
  size_ = 0;
}

}  // namespace tracebay::exporting::perfetto
