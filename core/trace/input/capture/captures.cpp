#include "core/trace/input/capture/captures.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <exception>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "core/format/file_names.hpp"
#include "core/support/parallel.hpp"
#include "core/trace/input/capture/capture_file.hpp"
#include "core/trace/input/capture/capture_folder.hpp"
#include "core/trace/input/capture/capture_timeline.hpp"
#include "core/trace/timeline/merge.hpp"
#include "core/trace/timeline/shared_progress.hpp"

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

struct Scanned {
  std::unique_ptr<capture::CaptureFile> file;
  double size = 0;
  std::exception_ptr bad_header;  // If there is no file.
  std::string cause;
};

// `progress` is told how many bytes are done.
Scanned scan(const Input& input, const CaptureOptions& options, const Progress& progress,
             bool is_one_of_many) {
  try {
    auto file = std::make_unique<capture::CaptureFile>(
        input.paths, capture::CaptureFile::Options{
                         options.storage.spill, options.resume, options.take_bookmark,
                         [progress](std::uint64_t bytes) { progress(static_cast<double>(bytes)); },
                         /*skims=*/!options.part.everything(), /*reads_board=*/!options.window});
    if (is_one_of_many) {
      file->chunks().shrink();
      file->lines().shrink();
    }
    return {std::move(file), static_cast<double>(input.size)};
  } catch (const capture::DamagedHeader& error) {
    return {.bad_header = std::current_exception(), .cause = error.cause};
  }
}

// Copies, and files that cannot be read. Throws if nothing else is left.
std::vector<Damage> drop_unusable(const std::vector<Input>& inputs, std::vector<Scanned>& scanned) {
  std::map<std::uint64_t, std::string> fingerprints;
  std::vector<Damage> skipped;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const std::string& path = inputs[index].paths.front();
    Scanned& each = scanned[index];
    if (each.bad_header && skipped.size() + 1 == inputs.size()) {
      std::rethrow_exception(each.bad_header);
    }
    if (each.bad_header) {
      skipped.push_back({path, 0, each.cause + ", so the file was skipped"});
    } else if (const auto [first, is_new] = fingerprints.emplace(each.file->fingerprint(), path);
               !is_new) {
      skipped.push_back({path, 0, "skipped, as it is a copy of " + first->second});
      each.file.reset();
    }
  }
  std::erase_if(scanned, [](const Scanned& each) { return !each.file; });
  return skipped;
}

Part part_of(const Selection& part, std::int64_t origin, std::int64_t margin) {
  return {{part.from ? origin + *part.from - margin : INT64_MIN,
           part.to ? origin + *part.to + margin : INT64_MAX},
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
  SharedProgress progress(options.progress, total_size);
  const bool is_part = !options.part.everything();
  const bool are_many = inputs.size() > max_files_in_memory;

  std::vector<Scanned> scanned(inputs.size());
  for_each_in_parallel(inputs.size(), [&](std::size_t index) {
    scanned[index] = scan(inputs[index], options, progress.part(scan_share), are_many);
  });
  std::vector<Damage> skipped = drop_unusable(inputs, scanned);

  std::int64_t origin = INT64_MAX;
  std::set<std::string> hosts;
  for (const Scanned& each : scanned) {
    origin = std::min(origin, each.file->kept_from());
    hosts.insert(each.file->catalog().host);
  }
  const std::int64_t margin = hosts.size() > 1 ? options.margin_among_hosts : 0;
  std::vector<std::unique_ptr<CaptureTimeline>> opened(scanned.size());
  for_each_in_parallel(scanned.size(), [&](std::size_t index) {
    const Survey::Options survey{
        options.window, options.depth,
        is_part ? std::optional(part_of(options.part, origin, margin)) : std::nullopt,
        scanned.size() > 1, progress.part(scanned[index].size * (1 - scan_share))};
    opened[index] = std::make_unique<CaptureTimeline>(std::move(scanned[index].file), survey,
                                                      options.storage, are_many);
  });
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
