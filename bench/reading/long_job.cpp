// Writes the capture of a long, quiet job, without waiting for it. Each of its threads
// ends one range between two rounds of the writer, so each range has a chunk of its own.
#include <tracebay/types.h>
#include <xxhash.h>

#include <cstdio>
#include <cstring>
#include <string>

#include "core/format/format.hpp"

namespace tracebay::capture {
namespace {

constexpr std::uint32_t pid = 1000;
constexpr std::uint32_t thread_count = 8;
constexpr std::uint64_t round_ns = 500'000'000;
constexpr std::uint64_t boot_ns = 1'000'000'000'000;
constexpr std::uint64_t unix_ns = 1'790'000'000'000'000'000;

// The ticks are nanoseconds.
ClockSample clocks_at(std::uint64_t time) {
  return {boot_ns + time, boot_ns + time, boot_ns + time, unix_ns + time};
}

template <typename Struct>
std::string bytes_of(const Struct& value, std::string text = {}) {
  text.resize(padded(text.size()), ' ');
  return std::string(reinterpret_cast<const char*>(&value), sizeof value) + text;
}

void write_with_checksum(std::string bytes) {
  constexpr std::size_t covered = sizeof(Magic) + sizeof(std::uint64_t);
  const std::uint64_t checksum = XXH3_64bits(&bytes[covered], bytes.size() - covered);
  std::memcpy(&bytes[sizeof(Magic)], &checksum, sizeof checksum);
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}

void write_chunk(std::uint64_t sequence, std::uint32_t thread, std::uint64_t opened,
                 std::uint64_t written, const std::string& entry) {
  const auto size = static_cast<std::uint32_t>(entry.size());
  write_with_checksum(bytes_of(
      ChunkHeader{chunk_magic, 0, sequence, size, thread, clocks_at(opened), clocks_at(written)},
      entry));
}

void write_job(std::uint64_t length) {
  const std::string process = R"({"pid":)" + std::to_string(pid) +
                              R"(,"program":"server","host":"node",)"
                              R"("sources":[{"name":"host","version":"1"}]})";
  const auto info_size = static_cast<std::uint32_t>(padded(process.size()));
  write_with_checksum(bytes_of(FileHeader{file_magic, 0, 1, info_size, clocks_at(0)}, process));

  std::uint64_t ranges = 0;
  for (std::uint64_t round = 0; round < length; round += round_ns) {
    for (std::uint32_t thread = 0; thread < thread_count; ++thread) {
      const std::uint64_t start = round + (round_ns * thread / thread_count);
      const std::string name = "request";
      const AnnotationEntry range{.header = {sizeof range + 8, EntryType::annotation},
                                  .start = clocks_at(start).ticks,
                                  .end = clocks_at(start + 1'000'000).ticks,
                                  .id = ++ranges,
                                  .name_length = static_cast<std::uint32_t>(name.size()),
                                  .kind = TRACEBAY_KIND_RANGE};
      write_chunk(ranges, pid + thread, start, round + round_ns, bytes_of(range, name));
    }
  }

  const std::string uptime = std::to_string(boot_ns + length) + ",";
  const std::string end = R"({"type":"end","stopped":[)" + uptime + uptime + uptime +
                          std::to_string(unix_ns + length) + R"(],"written":[)" +
                          std::to_string(ranges) + "]}";
  const auto size = static_cast<std::uint32_t>(sizeof(NoteEntry) + padded(end.size()));
  const NoteEntry note{{size, EntryType::note}, 1, static_cast<std::uint32_t>(end.size())};
  write_chunk(ranges + 1, pid, length, length, bytes_of(note, end));
}

}  // namespace
}  // namespace tracebay::capture

int main(int argc, char** argv) {
  if (argc != 3 || std::freopen(argv[2], "w", stdout) == nullptr) {
    std::fputs("usage: long_job SECONDS FILE\n", stderr);
    return 1;
  }
  tracebay::capture::write_job(std::stoull(argv[1]) * 1'000'000'000);
  return std::fclose(stdout) == 0 ? 0 : 1;
}
