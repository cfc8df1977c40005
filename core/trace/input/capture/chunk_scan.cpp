#include "core/trace/input/capture/chunk_scan.hpp"

#include <algorithm>
#include <cstring>

#include "core/format/checksum.hpp"

namespace tracebay::capture {
namespace {

constexpr std::size_t search_block_size = std::size_t{4} << 10;
constexpr std::size_t unchecked_prefix = offsetof(ChunkHeader, sequence);
// Checksumming false chunks may cost this many times the file's size.
constexpr std::uint64_t wasted_work_ratio = 16;

constexpr std::string_view magic_text(chunk_magic.data(), chunk_magic.size());

template <typename Struct>
Struct struct_from(std::string_view bytes) {
  Struct value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace

FileStart::FileStart(const InputFile& file) : header{} {
  const std::size_t length = file.read(0, &header, sizeof header);
  if (!std::equal(file_magic.begin(), file_magic.begin() + std::min(length, file_magic.size()),
                  header.magic.begin())) {
    throw DamagedHeader(file.path(), "this is not a Tracebay capture");
  }
  if (length == sizeof header && (header.version == 0 || header.version > format_version)) {
    throw DamagedHeader(file.path(), "the capture has format " + std::to_string(header.version) +
                                         ", and this Tracebay reads formats up to " +
                                         std::to_string(format_version));
  }
  if (header.info_size > max_text_size) {
    throw DamagedHeader(file.path(), "the header is damaged");
  }
  description.resize(header.info_size);
  if (length != sizeof header ||
      file.read(sizeof header, description.data(), description.size()) != description.size()) {
    throw DamagedHeader(file.path(), "the file is cut short in its header");
  }
  if (checksum(bytes_of(header).substr(unchecked_prefix), description) != header.checksum) {
    throw DamagedHeader(file.path(), "the header is damaged");
  }
}

std::optional<std::string_view> PayloadReader::read(ReadAhead& file, const Payload& payload) {
  const std::string_view bytes = file.read(payload.offset, payload.size);
  if (bytes.size() != payload.size ||
      (!payload.is_checked && checksum(bytes) != payload.checksum)) {
    return std::nullopt;
  }
  if (payload.coding == Coding::raw) {
    return bytes;
  }
  if (payload.coding != Coding::packed || payload.entries_size > max_packed_size ||
      payload.entries_size % 8 != 0) {
    return std::nullopt;
  }
  char* entries = entries_.reserve(payload.entries_size);
  return unpacker_.unpack(bytes,
                          {reinterpret_cast<std::uint64_t*>(entries), payload.entries_size / 8})
             ? std::optional(std::string_view(entries, payload.entries_size))
             : std::nullopt;
}

void ChunkScan::run(const std::function<void(const FoundChunk&)>& visit) {
  size_ = file_.size();
  for (std::uint64_t at = offset_; at < size_;) {
    const std::optional<FoundChunk> chunk = read_chunk(at);
    if (!chunk) {
      at = find_magic(at + 1);
      continue;
    }
    if (at != offset_) {
      report_gap(at, " damaged bytes were skipped");
    }
    offset_ = at += sizeof chunk->header + chunk->header.size;
    visit(*chunk);
  }
}

std::string_view ChunkScan::look(std::uint64_t at, std::size_t size) {
  return skims_ ? bytes_.peek(at, size) : bytes_.read(at, size);
}

bool ChunkScan::sums_to(std::uint64_t sum, std::string_view bytes) {
  const bool is_sound = checksum(bytes) == sum;
  wasted_ += is_sound ? 0 : bytes.size();
  return is_sound;
}

std::optional<FoundChunk> ChunkScan::read_chunk(std::uint64_t at) {
  const auto header = struct_from<ChunkHeader>(look(at, sizeof(ChunkHeader)));
  if (header.magic != chunk_magic || header.size > max_chunk_size ||
      at + sizeof header + header.size > size_ || wasted_ / wasted_work_ratio > size_) {
    return std::nullopt;
  }
  if (version_ != 1) {
    return read_indexed(header, at);
  }
  const std::string_view whole = bytes_.read(at, sizeof header + header.size);
  if (whole.size() != sizeof header + header.size ||
      !sums_to(header.checksum, whole.substr(unchecked_prefix))) {
    return std::nullopt;
  }
  return FoundChunk{header, {at + sizeof header, 0, header.size, header.size, Coding::raw, true}};
}

std::optional<FoundChunk> ChunkScan::read_indexed(const ChunkHeader& header, std::uint64_t at) {
  const auto front = struct_from<ChunkFront>(look(at + sizeof header, sizeof(ChunkFront)));
  const std::size_t lines_size = front.line_count * sizeof(IndexLine);
  const std::size_t head_size = sizeof header + sizeof front + lines_size;
  if (sizeof front + lines_size + padded(front.payload_size) != header.size) {
    return std::nullopt;
  }
  const std::string_view head = look(at, head_size);
  if (head.size() != head_size || !sums_to(header.checksum, head.substr(unchecked_prefix))) {
    return std::nullopt;
  }
  index_.flags = front.flags;
  index_.lines.resize(front.line_count);
  head.substr(head_size - lines_size)
      .copy(reinterpret_cast<char*>(index_.lines.data()), lines_size);

  // Damage that has removed or added bytes would otherwise hide the next chunk.
  const std::uint64_t next = at + sizeof header + header.size;
  const bool is_checked = !skims_ || (next != size_ && look(next, magic_text.size()) != magic_text);
  if (is_checked &&
      !sums_to(front.payload_checksum, bytes_.read(at + head_size, front.payload_size))) {
    return std::nullopt;
  }
  return FoundChunk{header,
                    {at + head_size, front.payload_checksum, front.payload_size, front.entries_size,
                     front.coding, is_checked},
                    &index_};
}

// At any byte, since damage can also remove or insert some.
std::uint64_t ChunkScan::find_magic(std::uint64_t from) {
  char* block = search_buffer_.reserve(search_block_size);
  for (; from < size_; from += search_block_size - magic_text.size()) {
    const std::string_view bytes(block, file_.read(from, block, search_block_size));
    if (const std::size_t found = bytes.find(magic_text); found != std::string_view::npos) {
      return from + found;
    }
  }
  return size_;
}

void ChunkScan::report_gap(std::uint64_t end, const char* what) {
  damage_.push_back({file_.path(), offset_, std::to_string(end - offset_) + what});
}

void ChunkScan::check_tail(const std::function<bool(std::optional<std::uint64_t>)>& is_elsewhere) {
  if (offset_ >= size_) {
    return;
  }
  ChunkHeader header{};
  const bool has_header = file_.read(offset_, header) && offset_ + sizeof header <= size_;
  if (has_header &&
      (header.magic != chunk_magic || offset_ + sizeof header + header.size <= size_)) {
    report_gap(size_, " damaged bytes were skipped");
  } else if (!is_elsewhere(has_header ? std::optional(header.sequence) : std::nullopt)) {
    report_gap(size_, " bytes were skipped, since the file is cut short");
  }
}

}  // namespace tracebay::capture
