// Writes the capture of a long, quiet job, without waiting for it. Each of its threads
// ends one range between two rounds of the writer, so each range has a chunk of its own.
#include <tracebay/types.h>

#include <cstdio>
#include <string>

#include "core/format/sealing.hpp"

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

void write(std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stdout); }

void write_chunk(std::uint64_t sequence, std::uint32_t thread, std::uint64_t opened,
                 std::uint64_t written, const std::string& entry) {
  static Sealer sealer;
  const SealedChunk sealed =
      sealer.seal({chunk_magic, 0, sequence, 0, thread, clocks_at(opened), clocks_at(written)},
                  entry, Coding::raw);
  write(sealed.head);
  write(sealed.tail);
}

void write_job(std::uint64_t length) {
  const std::string process = R"({"pid":)" + std::to_string(pid) +
                              R"(,"program":"server","host":"node",)"
                              R"("sources":[{"name":"host","version":"1"}]})";
  write(sealed_file_header(clocks_at(0), process));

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
      std::string entry(bytes_of(range));
      append_padded(entry, name);
      write_chunk(ranges, pid + thread, start, round + round_ns, entry);
    }
  }

  const std::string uptime = std::to_string(boot_ns + length) + ",";
  const std::string end = R"({"type":"end","stopped":[)" + uptime + uptime + uptime +
                          std::to_string(unix_ns + length) + R"(],"written":[)" +
                          std::to_string(ranges) + "]}";
  write_chunk(ranges + 1, pid, length, length, text_entry<NoteEntry>(EntryType::note, 0, 1, end));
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
