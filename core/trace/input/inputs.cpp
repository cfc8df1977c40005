#include "core/trace/input/inputs.hpp"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "core/format/format.hpp"
#include "core/support/parallel.hpp"
#include "core/support/text.hpp"
#include "core/trace/input/capture/captures.hpp"
#include "core/trace/input/kineto/kineto.hpp"
#include "core/trace/input/kineto/rows.hpp"
#include "core/trace/timeline/merge.hpp"
#include "core/trace/timeline/number_space.hpp"
#include "core/trace/timeline/shared_progress.hpp"

namespace tracebay::import {
namespace {

namespace fs = std::filesystem;
using timeline::Timeline;
using Timelines = std::vector<std::unique_ptr<Timeline>>;

struct JsonFile {
  std::string path;
  bool named;  // By the user. Otherwise it was found in a folder.
};

struct Files {
  std::vector<std::string> captures;
  std::vector<JsonFile> json;
};

bool has_json_suffix(const fs::path& path) {
  const std::string name = trimmed_lower(path.filename().string());
  return !name.starts_with('.') && (name.ends_with(".json") || name.ends_with(".json.gz"));
}

std::vector<fs::path> traces_in(const std::string& folder) {
  std::error_code error;
  std::vector<fs::path> entries(fs::directory_iterator(folder, error), {});
  if (error) {
    throw Error("cannot read the folder " + folder + ": " + error.message());
  }
  const auto others = std::erase_if(entries, [&](const fs::path& path) {
    return fs::is_directory(path, error) ||
           (path.extension() != capture::file_suffix && !has_json_suffix(path));
  });
  if (entries.empty() && others != 0) {
    throw Error(folder + " holds no trace: no file in it ends in .tbcap, .json or .json.gz");
  }
  std::ranges::sort(entries);
  return entries;
}

Files files_of(const std::vector<std::string>& paths) {
  Files files;
  std::set<fs::path> seen;
  std::error_code error;
  const auto add = [&](const fs::path& path, bool named) {
    const fs::path canonical = fs::canonical(path, error);
    if (!seen.insert(error ? path : canonical).second) {
      return;
    }
    // Looking into a pipe would use up its first bytes.
    if (path.extension() == capture::file_suffix ||
        (fs::is_regular_file(path, error) && timeline::is_capture(path))) {
      files.captures.push_back(path);
    } else {
      files.json.push_back({path, named});
    }
  };
  for (const std::string& path : paths) {
    if (!fs::is_directory(path, error)) {
      add(path, true);
      continue;
    }
    for (const fs::path& entry : traces_in(path)) {
      add(entry, false);
    }
  }
  return files;
}

// People export into their capture folder, and would then see each record twice.
bool is_export_of(const timeline::Info& trace,
                  std::span<const std::unique_ptr<Timeline>> captures) {
  const auto captured = [&](const timeline::Process& process) {
    return std::ranges::any_of(captures, [&](const std::unique_ptr<Timeline>& capture) {
      const timeline::Info& info = capture->info();
      return info.start <= trace.end && trace.start <= info.end &&
             std::ranges::any_of(info.processes, [&](const timeline::Process& other) {
               return other.host_pid == process.host_pid && other.host == process.host;
             });
    });
  };
  return trace.sources.front().backend != imported_backend &&
         std::ranges::all_of(trace.processes, captured);
}

// Two devices may well do the same work at the same time, but one process does so only once.
bool names_a_process(const timeline::Info& info) {
  return info.processes.front().host_pid < timeline::first_spare_task_id;
}

// A timeline that also tells of the files that were skipped.
class WithSkipped : public timeline::Stage {
public:
  WithSkipped(std::unique_ptr<Timeline> input, const std::vector<timeline::Damage>& skipped)
      : Stage(*input), owned_(std::move(input)) {
    info_.damage.insert(info_.damage.end(), skipped.begin(), skipped.end());
  }

  bool next(timeline::Batch& batch) override { return input_.next(batch); }

private:
  std::unique_ptr<Timeline> owned_;
};

auto rank_order(const std::unique_ptr<Timeline>& input) {
  const std::vector<timeline::Process>& processes = input->info().processes;
  const auto rank = processes.empty() ? std::nullopt : processes.front().rank;
  return std::tuple(!rank, rank.value_or(0));
}

// Without a timeline for a file that is JSON, but no trace.
struct Import {
  ImportedFile file;
  std::exception_ptr not_a_trace;
  std::string cause;
};

std::vector<Import> import_all(const std::vector<JsonFile>& files, bool figures_only,
                               const timeline::SharedStorage& storage,
                               const timeline::Progress& whole) {
  std::vector<Import> imports(files.size());
  timeline::SharedProgress progress(whole, static_cast<double>(files.size()));
  for_each_in_parallel(files.size(), [&](std::size_t index) {
    try {
      imports[index].file = import_json(files[index].path, figures_only, storage);
    } catch (const NotATrace& error) {
      if (files[index].named) {
        throw;
      }
      const std::string_view text = error.what();
      imports[index] = {
          {}, std::current_exception(), std::string(text.substr(text.rfind(": ") + 2))};
    }
    progress.part(1)(1);
  });
  return imports;
}

Timelines open_files(const Files& files, const InputOptions& options, std::int64_t margin) {
  // Where a part lies is known beforehand only if no JSON file can start earlier.
  const timeline::CaptureOptions capture_options{
      .part = files.json.empty() ? options.part : timeline::Selection(),
      .margin_among_hosts = margin,
      .progress = options.progress};
  Timelines inputs = timeline::open_each_capture(files.captures, capture_options);
  const std::size_t capture_count = inputs.size();
  std::vector<Import> imports =
      import_all(files.json, options.figures_only, capture_options.storage,
                 capture_count == 0 ? options.progress : nullptr);

  std::map<std::uint64_t, std::string> fingerprints;
  std::vector<timeline::Damage> skipped;
  for (std::size_t index = 0; index < imports.size(); ++index) {
    const JsonFile& file = files.json[index];
    auto& [input, fingerprint] = imports[index].file;
    if (!input && inputs.empty() && index + 1 == imports.size()) {
      std::rethrow_exception(imports[index].not_a_trace);
    }
    if (!input) {
      skipped.push_back(
          {file.path, 0,
           concat("skipped, as it is JSON but not a trace (", imports[index].cause, ")")});
    } else if (const auto [first, is_new] = fingerprints.emplace(fingerprint, file.path);
               !is_new && names_a_process(input->info())) {
      skipped.push_back({file.path, 0, "skipped, as it is a copy of " + first->second});
    } else if (!file.named && is_export_of(input->info(), std::span(inputs).first(capture_count))) {
      skipped.push_back({file.path, 0, "skipped, as it is an export of a capture that is read"});
    } else {
      inputs.push_back(std::move(input));
    }
  }
  std::ranges::stable_sort(inputs, {}, rank_order);
  if (!skipped.empty()) {
    inputs.front() = std::make_unique<WithSkipped>(std::move(inputs.front()), skipped);
  }
  return inputs;
}

// Both a host's times and the trace's start may have moved.
bool has_moved_beyond(const std::unique_ptr<Timeline>& input, std::int64_t margin) {
  return std::ranges::any_of(input->info().processes, [&](const timeline::Process& process) {
    return process.clock && std::abs(process.clock->offset_ns) > margin / 3;
  });
}

}  // namespace

Timelines open_each_input(const std::vector<std::string>& paths, const InputOptions& options) {
  constexpr std::int64_t margin = 2'000'000'000;
  const Files files = files_of(paths);
  Timelines inputs = open_files(files, options, options.clocks == Clocks::own ? 0 : margin);
  const bool is_aligned = collectives::align(inputs, options.clocks);
  const auto has_moved_far = [](const auto& input) { return has_moved_beyond(input, margin); };
  // Clocks that are seconds apart put the part elsewhere than it was looked for.
  if ((options.part.from || options.part.to) && files.json.empty() &&
      (!is_aligned || std::ranges::any_of(inputs, has_moved_far))) {
    inputs.clear();
    InputOptions whole = options;
    whole.part = {};
    inputs = open_files(files, whole, 0);
    collectives::align(inputs, options.clocks);
  }
  return inputs;
}

std::unique_ptr<Timeline> open_inputs(const std::vector<std::string>& paths,
                                      const InputOptions& options) {
  return timeline::merged(open_each_input(paths, options));
}

}  // namespace tracebay::import
