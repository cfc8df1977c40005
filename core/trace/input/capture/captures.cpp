#include "core/trace/input/capture/captures.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "core/format/file_names.hpp"
#include "core/trace/input/capture/capture_file.hpp"
#include "core/trace/input/capture/capture_folder.hpp"
#include "core/trace/input/capture/capture_timeline.hpp"
#include "core/trace/timeline/merge.hpp"

namespace tracebay::timeline {
namespace {

constexpr std::size_t max_files_in_memory = 4;
constexpr double scan_share = 0.3;  // Of the time it takes to open a file.

// One process.
struct Input {
  std::vector<std::string> paths;
  std::uint64_t size = 0;
};

// Each file once, however often and however it is named. The largest process first.
std::vector<Input> find_inputs(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  std::map<std::string, std::uint64_t> sizes;
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const std::string& path : paths) {
    const bool folder = capture::is_folder(path);
    for (const std::string& file : folder ? capture::list_capture_files(path) : std::vector{path}) {
      struct stat status{};
      if (stat(file.c_str(), &status) != 0 || seen.emplace(status.st_dev, status.st_ino).second) {
        files.push_back(file);
        sizes[file] = static_cast<std::uint64_t>(status.st_size);
      }
    }
  }
  std::vector<Input> inputs;
  for (std::vector<std::string>& group : capture::group_segments(files)) {
    Input& input = inputs.emplace_back(Input{std::move(group)});
    for (const std::string& file : input.paths) {
      input.size += sizes[file];
    }
  }
  std::ranges::stable_sort(inputs, std::greater(), &Input::size);
  return inputs;
}

Part part_of(const Selection& part, std::int64_t origin) {
  return {{part.from ? origin + *part.from : INT64_MIN, part.to ? origin + *part.to : INT64_MAX},
          part.steps};
}

auto order_of(const std::unique_ptr<CaptureTimeline>& timeline) {
  const Info& info = timeline->info();
  const std::optional<std::int64_t>& rank = info.processes.front().rank;
  return std::tuple(!rank, rank.value_or(0), info.start, info.processes.front().path);
}

}  // namespace

bool is_capture(const std::string& path) {
  return capture::is_folder(path) || path.ends_with(capture::file_suffix) ||
         capture::starts_as_capture(path);
}

std::vector<std::unique_ptr<Timeline>> open_each_capture(const std::vector<std::string>& paths,
                                                         const CaptureOptions& options) {
  const std::vector<Input> inputs = find_inputs(paths);
  double total_size = 1;
  for (const Input& input : inputs) {
    total_size += static_cast<double>(input.size);
  }
  double done = 0;
  const auto report = [&](double bytes) {
    if (options.progress) {
      options.progress(std::min((done + bytes) / total_size, 1.0));
    }
  };

  std::vector<std::pair<std::unique_ptr<capture::CaptureFile>, double>> files;  // With their sizes.
  std::map<std::uint64_t, std::string> fingerprints;
  std::vector<Damage> skipped;
  std::int64_t origin = INT64_MAX;
  const bool is_part = !options.part.everything();
  for (const Input& input : inputs) {
    const std::string& path = input.paths.front();
    try {
      auto file = std::make_unique<capture::CaptureFile>(
          input.paths,
          capture::CaptureFile::Options{
              options.storage.spill, options.resume, options.take_bookmark,
              [&](std::uint64_t bytes) { report(static_cast<double>(bytes) * scan_share); },
              /*skims=*/is_part, /*reads_board=*/!options.window});
      if (const auto [first, is_new] = fingerprints.emplace(file->fingerprint(), path); is_new) {
        origin = std::min(origin, file->kept_from());
        if (inputs.size() > max_files_in_memory) {
          file->chunks().shrink();
          file->lines().shrink();
        }
        files.emplace_back(std::move(file), input.size);
      } else {
        skipped.push_back({path, 0, "skipped, as it is a copy of " + first->second});
      }
    } catch (const capture::DamagedHeader& error) {
      if (skipped.size() + 1 == inputs.size()) {
        throw;
      }
      skipped.push_back({path, 0, error.cause + ", so the file was skipped"});
    }
    done += static_cast<double>(input.size) * scan_share;
  }

  std::vector<std::unique_ptr<CaptureTimeline>> opened;
  for (auto& [file, size] : files) {
    const double weight = size * (1 - scan_share);
    const Survey::Options survey{
        options.window, options.depth,
        is_part ? std::optional(part_of(options.part, origin)) : std::nullopt, files.size() > 1,
        [&](double share) { report(weight * share); }};
    opened.push_back(std::make_unique<CaptureTimeline>(std::move(file), survey, options.storage,
                                                       inputs.size() > max_files_in_memory));
    done += weight;
  }
  std::ranges::sort(opened, {}, order_of);
  for (const Damage& damage : skipped) {
    opened.front()->add_damage(damage);
  }
  return {std::make_move_iterator(opened.begin()), std::make_move_iterator(opened.end())};
}

std::unique_ptr<Timeline> open_captures(const std::vector<std::string>& paths,
                                        const CaptureOptions& options) {
  return merged(open_each_capture(paths, options));
}

}  // namespace tracebay::timeline
