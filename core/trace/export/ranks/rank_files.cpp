#include "core/trace/export/ranks/rank_files.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/trace/export/ranks/edit.hpp"
#include "core/trace/export/ranks/for_tools.hpp"
#include "core/trace/export/ranks/ranks.hpp"

namespace tracebay::exporting {
namespace {

namespace fs = std::filesystem;
using timeline::Event;
using timeline::Timeline;

constexpr std::string_view tensorboard_suffix = ".pt.trace.json";

// A timeline with other facts about the whole, and the same events.
class Relabelled final : public timeline::Stage {
public:
  using Stage::Stage;

  bool next(timeline::Batch& batch) override { return input_.next(batch); }

  void start_at(std::int64_t start) { info_.start = start; }

  void set_rank(std::int64_t rank) {
    if (const std::optional<std::int64_t> original = original_rank();
        original && original != rank) {
      info_.metadata.push_back({"originalRank", std::to_string(*original)});
    }
    for (timeline::Process& process : info_.processes) {
      process.rank = rank;
    }
  }

private:
  [[nodiscard]] std::optional<std::int64_t> original_rank() const {
    return info_.processes.empty() ? std::nullopt : info_.processes.front().rank;
  }
};

// What one rank gives to the export.
struct RankInput {
  const Rank* rank;
  std::unique_ptr<Relabelled> aligned;
  std::unique_ptr<Timeline> part;
  std::vector<std::int64_t> devices;  // Those that did work.

  [[nodiscard]] Timeline& timeline() const { return part ? *part : *aligned; }
};

struct File {
  const RankInput* input;
  std::string label;
  std::int64_t rank;
  std::int64_t device = -1;
};

bool has_any_step(Timeline& input, const std::vector<timeline::StepRange>& wanted) {
  bool found = false;
  for_each_event(input, [&](const Event& event) {
    if (const std::optional<std::uint64_t> step = step_number(event)) {
      found |= std::ranges::any_of(wanted, [&](const timeline::StepRange& range) {
        return range.first <= *step && *step <= range.last;
      });
    }
  });
  return found;
}

std::vector<std::int64_t> working_devices(Timeline& input) {
  std::set<std::int64_t> devices;
  for_each_event(input, [&](const Event& event) {
    if (event.is_work()) {
      devices.insert(event.device);
    }
  });
  return {devices.begin(), devices.end()};
}

class RankFileSet {
public:
  RankFileSet(const std::vector<Rank>& ranks, TargetTool tool, const timeline::Selection& selection,
              std::vector<std::string>& warnings)
      : warnings_(warnings) {
    align(ranks);
    select(selection);
    if (tool == TargetTool::hta || tool == TargetTool::acelyzer) {
      for (RankInput& input : inputs_) {
        input.devices = working_devices(input.timeline());
      }
      // Both tools fail on such a file.
      leave_out_unless("it has no device work",
                       [](const RankInput& input) { return !input.devices.empty(); });
    }
    for (const RankInput& input : inputs_) {
      if (tool == TargetTool::acelyzer) {
        add_device_files(input);
      } else {
        files_.push_back({&input, input.rank->label, input.rank->number});
      }
    }
    // acelyzer tells devices apart by rank alone.
    for (std::size_t index = 0; files_.size() > inputs_.size() && index < files_.size(); ++index) {
      files_[index].rank = static_cast<std::int64_t>(index);
    }
  }

  [[nodiscard]] const std::vector<File>& files() const { return files_; }

private:
  // With one start, --from and --to mean the same moments on each rank, and so does each `ts`.
  void align(const std::vector<Rank>& ranks) {
    std::int64_t start = std::numeric_limits<std::int64_t>::max();
    for (const Rank& rank : ranks) {
      start = std::min(start, rank.timeline->info().start);
    }
    for (const Rank& rank : ranks) {
      inputs_.push_back({&rank, std::make_unique<Relabelled>(*rank.timeline)});
      inputs_.back().aligned->start_at(start);
    }
  }

  void select(const timeline::Selection& selection) {
    if (selection.everything()) {
      return;
    }
    if (!selection.steps.empty()) {
      leave_out_unless("it has none of these steps", [&](const RankInput& input) {
        return has_any_step(*input.aligned, selection.steps);
      });
    }
    for (RankInput& input : inputs_) {
      input.part = selected(*input.aligned, selection);
      for (const timeline::Notice& notice : added_notices(*input.part, *input.aligned)) {
        warnings_.push_back(input.rank->label + ": " + notice.text);
      }
    }
  }

  // Keeps them all if none would be left.
  template <typename Keep>
  void leave_out_unless(const std::string& cause, Keep keep) {
    const auto rest = std::ranges::stable_partition(inputs_, keep);
    if (rest.size() == inputs_.size()) {
      return;
    }
    for (const RankInput& input : rest) {
      warnings_.push_back(input.rank->label + " is left out: " + cause);
    }
    inputs_.erase(rest.begin(), rest.end());
  }

  void add_device_files(const RankInput& input) {
    if (input.devices.empty()) {
      throw Error("there is no device work for acelyzer to read");
    }
    for (const std::int64_t device : input.devices) {
      const std::string label = input.rank->label + ".device" + std::to_string(device);
      files_.push_back({&input, label, input.rank->number, device});
    }
  }

  std::vector<std::string>& warnings_;
  std::vector<RankInput> inputs_;
  std::vector<File> files_;
};

bool is_folder(const std::string& output) { return !is_export_path(output); }

// x.rank0.json for x.json, and folder/rank0.json for a folder.
std::string labelled_path(const std::string& output, const std::string& label, TargetTool tool) {
  if (is_folder(output)) {
    const std::string_view suffix = tool == TargetTool::tensorboard ? tensorboard_suffix : ".json";
    return fs::path(output) / (label + std::string(suffix));
  }
  const std::string lower = trimmed_lower(output);
  std::size_t suffix = lower.size() - (lower.ends_with(".gz") ? 3 : 0);
  suffix = lower.substr(0, suffix).ends_with(tensorboard_suffix)
               ? suffix - tensorboard_suffix.size()
               : lower.rfind('.', suffix - 1);
  const std::size_t stem = output.size() - (lower.size() - suffix);
  return output.substr(0, stem) + "." + label + output.substr(stem);
}

std::unique_ptr<Timeline> adapted(Timeline& input, const File& file, TargetTool tool) {
  switch (tool) {
    case TargetTool::hta:
      return tools::for_hta(input);
    case TargetTool::tensorboard:
      return tools::for_tensorboard(input);
    case TargetTool::acelyzer:
      return tools::for_acelyzer(input, file.input->devices, file.device);
    default:
      return nullptr;
  }
}

void make_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) {
    throw Error("cannot make the folder " + path + ": " + error.message());
  }
}

void note_pitfalls(const std::string& output, TargetTool tool, RankFiles& written) {
  const std::string_view name = written.paths.front();
  if (tool == TargetTool::tensorboard && !name.ends_with(tensorboard_suffix) &&
      !name.ends_with(std::string(tensorboard_suffix) + ".gz")) {
    written.warnings.emplace_back(
        "TensorBoard lists only files named *.pt.trace.json or *.pt.trace.json.gz");
  }
  if (!is_folder(output)) {
    return;
  }
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(output, ignored)) {
    if ((path.extension() == ".json" || path.extension() == ".gz") &&
        std::ranges::find(written.paths, path.string()) == written.paths.end()) {
      written.warnings.push_back(path.string() + " is not of this export, but may be read with it");
    }
  }
}

}  // namespace

void check_rank_output(const std::string& output, TargetTool tool) {
  const std::string lower = trimmed_lower(output);
  if (tool != TargetTool::none && lower.ends_with(".pftrace")) {
    throw invalid_argument("--for writes JSON: give -o a folder, or a name that ends in .json");
  }
  if (tool == TargetTool::acelyzer && lower.ends_with(".json.gz")) {
    throw invalid_argument(
        "acelyzer reads no gzip: give -o a folder, or a name that ends in .json");
  }
  if (lower.empty()) {
    check_export_path(output);
  }
}

RankFiles export_ranks(std::vector<std::unique_ptr<Timeline>> inputs, const std::string& output,
                       TargetTool tool, const timeline::Selection& selection,
                       const timeline::Progress& progress) {
  check_rank_output(output, tool);
  if (inputs.empty()) {
    throw Error("no process recorded anything, so there is no rank to export");
  }
  RankFiles written;
  const std::vector<Rank> ranks = by_rank(std::move(inputs));
  for (const Rank& rank : ranks) {
    for (const std::string& warning : warnings(rank.timeline->info())) {
      written.warnings.push_back(ranks.size() == 1 ? warning : rank.label + ": " + warning);
    }
  }
  const RankFileSet set(ranks, tool, selection, written.warnings);
  const std::vector<File>& files = set.files();
  const bool keeps_name = tool != TargetTool::none && files.size() == 1 && !is_folder(output);
  for (const File& file : files) {
    written.paths.push_back(keeps_name ? output : labelled_path(output, file.label, tool));
    for (const Rank& rank : ranks) {
      check_not_an_input(written.paths.back(), rank.timeline->info());
    }
  }
  if (is_folder(output)) {
    make_folder(output);
  }
  for (std::size_t index = 0; index < files.size(); ++index) {
    const auto report = [&](double share) {
      if (progress) {
        progress((static_cast<double>(index) + share) / static_cast<double>(files.size()));
      }
    };
    Relabelled numbered(files[index].input->timeline());
    numbered.set_rank(files[index].rank);
    const std::unique_ptr<Timeline> for_tool = adapted(numbered, files[index], tool);
    export_timeline(for_tool ? *for_tool : numbered, written.paths[index], report);
  }
  note_pitfalls(output, tool, written);
  return written;
}

}  // namespace tracebay::exporting
