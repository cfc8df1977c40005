#include "core/format/sealing.hpp"

#include "core/format/checksum.hpp"

namespace tracebay::capture {
namespace {

// Both kinds of header have their checksum at 8, of what follows it.
void set_checksum(std::string& bytes, std::size_t end) {
  constexpr std::size_t at = offsetof(ChunkHeader, checksum);
  constexpr std::size_t from = at + sizeof ChunkHeader::checksum;
  static_assert(at == offsetof(FileHeader, checksum));
  bytes.replace(at, from - at,
                bytes_of(checksum(std::string_view(bytes).substr(from, end - from))));
}

}  // namespace

SealedChunk Sealer::seal(ChunkHeader header, std::string_view entries, Coding coding) {
  SealedChunk sealed{.index = indexer_.index(entries)};
  const std::vector<IndexLine>& lines = sealed.index.lines;
  std::string& head = sealed.head;
  head.resize(sizeof header + sizeof(ChunkFront));
  for (const IndexLine& line : lines) {
    head += bytes_of(line);
  }
  const std::size_t payload_at = head.size();
  const bool packed = coding == Coding::packed && packer_.pack(entries, head);
  const std::string_view payload = packed ? std::string_view(head).substr(payload_at) : entries;
  const ChunkFront front{checksum(payload),
                         static_cast<std::uint32_t>(payload.size()),
                         static_cast<std::uint32_t>(entries.size()),
                         static_cast<std::uint32_t>(lines.size()),
                         packed ? Coding::packed : Coding::raw,
                         sealed.index.flags};
  if (!packed && entries.size() % 8 == 0) {
    sealed.tail = entries;
  } else if (!packed) {
    head += entries;
  }
  head.resize(padded(head.size()));
  header.size = static_cast<std::uint32_t>(sealed.size() - sizeof header);
  head.replace(0, sizeof header, bytes_of(header));
  head.replace(sizeof header, sizeof front, bytes_of(front));
  set_checksum(head, payload_at);
  return sealed;
}

std::string sealed_file_header(const ClockSample& started, std::string description) {
  description.resize(padded(description.size()), ' ');
  const FileHeader header{file_magic, 0, format_version,
                          static_cast<std::uint32_t>(description.size()), started};
  description.insert(0, bytes_of(header));
  set_checksum(description, description.size());
  return description;
}

}  // namespace tracebay::capture
