// Writes the captures of a simulated job: eight ranks a host, each host with a clock of its own.
// In each layer the ranks of a host reduce their activations, and after each step all reduce their
// gradients. It prints each host's true offset and drift.
#include <tracebay/types.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <deque>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "core/format/entries.hpp"
#include "core/format/sealing.hpp"

namespace tracebay::capture {
namespace {

constexpr int ranks_in_host = 8;
constexpr int layers = 16;
constexpr int kernels_in_layer = 12;
constexpr double kernel_ns = 500'000;
constexpr std::uint64_t unix_ns = 1'790'000'000'000'000'000;
constexpr std::uint64_t boot_ns = 1'000'000'000'000;
constexpr std::uint32_t pid = 1000;

enum Id : std::uint8_t { device = first_definition_id, track, call, work, launch, nccl, kernel };

std::string definitions() {
  std::string bytes;
  const auto define = [&](EntryType type, std::uint32_t id, const std::string& text) {
    bytes += text_entry<DefinitionEntry>(type, 1, id, text);
  };
  define(EntryType::device, device, R"({"index":0,"name":"Simulated","label":"GPU 0"})");
  define(EntryType::track, track, R"({"device":16,"stream":7})");
  define(
      EntryType::schema, call,
      R"({"kind":5,"shape":0,"place":0,"flow":1,"clock":1,"category":"cuda_runtime","fields":[]})");
  define(EntryType::schema, work,
         R"({"kind":1,"shape":0,"place":1,"flow":2,"clock":1,"category":"kernel","fields":[]})");
  define(EntryType::string, launch, "cudaLaunchKernel");
  define(EntryType::string, nccl, "ncclDevKernel_AllReduce_Sum_bf16_RING_LL");
  for (int index = 0; index < kernels_in_layer; ++index) {
    define(EntryType::string, kernel + index, "gemm_" + std::to_string(index));
  }
  return bytes;
}

// Times are true ones, in ns after the start of the job.
class RankFile {
public:
  RankFile(const std::string& folder, int rank, int ranks, double offset, double drift)
      : file_(folder + "/" + std::to_string(rank) + ".tbcap"), offset_(offset), drift_(drift) {
    file_ << sealed_file_header(clocks_at(0), R"({"pid":1000,"program":"train","host":"node)" +
                                                  std::to_string(rank / ranks_in_host) +
                                                  R"(","rank":)" + std::to_string(rank) +
                                                  R"(,"world_size":)" + std::to_string(ranks) +
                                                  R"(,"sources":[{"name":"host","version":"1"},)"
                                                  R"({"name":"simulated","version":"1"}]})");
  }

  // The host is just ahead of its device.
  void add_work(std::uint32_t name, double start, double end) {
    const auto add = [&](std::uint32_t schema, std::uint32_t text, std::uint32_t place, double from,
                         double to) {
      entries_ += bytes_of(RecordEntry{{sizeof(RecordEntry), EntryType::record, 1},
                                       schema,
                                       text,
                                       place,
                                       0,
                                       clocks_at(from).realtime,
                                       clocks_at(to).realtime,
                                       launches_ + 1});
    };
    add(call, launch, pid, start - 9000, start - 5000);
    add(work, name, track, start, end);
    ++launches_;
  }

  // NCCL's own range describes its kernel.
  void add_all_reduce(std::uint64_t communicator, std::uint64_t bytes, double start, double end) {
    std::string args;
    for (const auto& [key, value] :
         {std::pair<std::string_view, std::uint64_t>("NCCL communicator ID", communicator),
          {"Message size [bytes]", bytes}}) {
      args += bytes_of(
          AnnotationArg{value, static_cast<std::uint32_t>(key.size()), TRACEBAY_TYPE_UINT});
      append_padded(args, key);
    }
    add_range("ncclAllReduce", start - 10'000, start - 4000, args);
    add_work(nccl, start, end);
  }

  void add_range(const std::string& name, double start, double end, const std::string& args = "") {
    const auto size = sizeof(AnnotationEntry) + padded(name.size()) + args.size();
    entries_ += bytes_of(AnnotationEntry{{static_cast<std::uint32_t>(size), EntryType::annotation},
                                         clocks_at(start).ticks,
                                         clocks_at(end).ticks,
                                         ++ranges_,
                                         static_cast<std::uint32_t>(name.size()),
                                         static_cast<std::uint16_t>(args.empty() ? 0 : 2),
                                         TRACEBAY_KIND_RANGE});
    append_padded(entries_, name);
    entries_ += args;
  }

  void end_step(double time) {
    if (entries_.size() > 100'000) {
      write_chunk(time);
    }
  }

  bool close(double time) {
    const ClockSample now = clocks_at(time);
    const std::string uptime = std::to_string(now.ticks) + ",";
    entries_ += text_entry<NoteEntry>(EntryType::note, 0, 1,
                                      R"({"type":"end","stopped":[)" + uptime + uptime + uptime +
                                          std::to_string(now.realtime) + R"(],"written":[)" +
                                          std::to_string(ranges_) + "," +
                                          std::to_string(2 * launches_) + "]}");
    write_chunk(time);
    return file_.flush().good();
  }

private:
  // The ticks are nanoseconds.
  [[nodiscard]] ClockSample clocks_at(double time) const {
    const auto own = static_cast<std::uint64_t>(std::llround(time * (1 + drift_)));
    return {boot_ns + own, boot_ns + own, boot_ns + own,
            unix_ns + own + static_cast<std::uint64_t>(std::llround(offset_))};
  }

  void write_chunk(double time) {
    const SealedChunk sealed =
        sealer_.seal({chunk_magic, 0, ++chunks_, 0, pid, clocks_at(opened_), clocks_at(time)},
                     entries_, Coding::packed);
    file_ << sealed.head << sealed.tail;
    entries_ = definitions();
    opened_ = time;
  }

  std::ofstream file_;
  double offset_;
  double drift_;
  Sealer sealer_;
  std::string entries_ = definitions();
  double opened_ = 0;
  std::uint64_t chunks_ = 0;
  std::uint64_t ranges_ = 0;
  std::uint64_t launches_ = 0;
};

struct Job {
  std::string folder;
  int hosts;
  int steps;
  int slow_rank;

  // Writes a host's ranks, given when each step's last all-reduce ends. With no such times, it only
  // tells how long the host works in each step.
  std::vector<double> run_host(int host, const std::vector<double>& step_ends) const {
    std::mt19937_64 random(static_cast<std::uint64_t>(host));
    const auto between = [&](double low, double high) {
      return std::uniform_real_distribution(low, high)(random);
    };
    const double offset = host == 0 ? 0 : between(-50e6, 50e6);
    const double drift = host == 0 ? 0 : between(-50e-6, 50e-6);
    std::deque<RankFile> files;
    for (int place = 0; place < ranks_in_host && !step_ends.empty(); ++place) {
      files.emplace_back(folder, host * ranks_in_host + place, hosts * ranks_in_host, offset,
                         drift);
    }
    std::vector<double> lengths;
    for (int step = 0; step < steps; ++step) {
      const double start = step_ends.empty() ? 0 : step_ends[step];
      double now = start + 50'000;
      for (int layer = 0; layer < layers; ++layer) {
        std::array<double, ranks_in_host> done{};
        for (int place = 0; place < ranks_in_host; ++place) {
          const double pace = host * ranks_in_host + place == slow_rank ? 1.1 : 1;
          done[place] = now + 20'000;
          for (int index = 0; index < kernels_in_layer; ++index) {
            const double end = done[place] + kernel_ns * pace * between(0.9, 1.1);
            if (!files.empty()) {
              files[place].add_work(kernel + index, done[place], end);
            }
            done[place] = end + 15'000;
          }
        }
        const double end = std::ranges::max(done) + 100'000;
        for (std::size_t place = 0; place < files.size(); ++place) {
          files[place].add_all_reduce(host + 2, 16 << 20, done[place], end);
          files[place].add_range("layer", now + 5000, done[place]);
        }
        now = end;
      }
      lengths.push_back(now - start);
      for (int place = 0; place < ranks_in_host; ++place) {
        const double early = between(30'000, 60'000);
        if (!files.empty()) {
          files[place].add_all_reduce(1, 64 << 20, now + 20'000, step_ends[step + 1] - early);
          files[place].add_range("ProfilerStep#" + std::to_string(step), start,
                                 step_ends[step + 1]);
          files[place].end_step(step_ends[step + 1]);
        }
      }
    }
    if (!files.empty()) {
      std::printf("node%d %.0f %.9f\n", host, offset, drift);
    }
    for (RankFile& file : files) {
      if (!file.close(step_ends.back() + 1e6)) {
        return {};
      }
    }
    return lengths;
  }

  [[nodiscard]] bool write() const {
    std::vector<double> longest(static_cast<std::size_t>(steps));
    for (int host = 0; host < hosts; ++host) {
      std::ranges::transform(run_host(host, {}), longest, longest.begin(), std::ranges::max);
    }
    std::vector<double> step_ends{1e6};
    for (const double length : longest) {
      step_ends.push_back(step_ends.back() + length + 1e6);
    }
    bool is_whole = true;
    for (int host = 0; host < hosts; ++host) {
      is_whole &= !run_host(host, step_ends).empty();
    }
    return is_whole;
  }
};

}  // namespace
}  // namespace tracebay::capture

int main(int argc, char** argv) {
  if (argc != 5) {
    std::fputs("usage: fleet FOLDER HOSTS STEPS SLOW_RANK\n", stderr);
    return 1;
  }
  const tracebay::capture::Job job{argv[1], std::stoi(argv[2]), std::stoi(argv[3]),
                                   std::stoi(argv[4])};
  return job.write() ? 0 : 1;
}
