#include "core/trace/export/ranks/rank_files.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/trace/export/ranks/edit.hpp"
#include "core/trace/export/ranks/ranks.hpp"
#include "core/trace/export/ranks/readers.hpp"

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
struct Share {
  const Rank* rank;
  std::unique_ptr<Relabelled> aligned;
  std::unique_ptr<Timeline> part;
  std::vector<std::int64_t> devices;  // Those that did work.

  [[nodiscard]] Timeline& timeline() const { return part ? *part : *aligned; }
};

struct File {
  const Share* share;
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
    if (readers::is_work(event)) {
      devices.insert(event.device);
    }
  });
  return {devices.begin(), devices.end()};
}

class Plan {
public:
  Plan(const std::vector<Rank>& ranks, Reader reader, const timeline::Selection& selection,
       std::vector<std::string>& warnings)
      : warnings_(warnings) {
    align(ranks);
    select(selection);
    if (reader == Reader::hta || reader == Reader::acelyzer) {
      for (Share& share : shares_) {
        share.devices = working_devices(share.timeline());
      }
      // Both tools fail on such a file.
      leave_out_unless("it has no device work",
                       [](const Share& share) { return !share.devices.empty(); });
    }
    for (const Share& share : shares_) {
      if (reader == Reader::acelyzer) {
        add_device_files(share);
      } else {
        files_.push_back({&share, share.rank->label, share.rank->number});
      }
    }
    // acelyzer tells devices apart by rank alone.
    for (std::size_t index = 0; files_.size() > shares_.size() && index < files_.size(); ++index) {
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
      shares_.push_back({&rank, std::make_unique<Relabelled>(*rank.timeline)});
      shares_.back().aligned->start_at(start);
    }
  }

  void select(const timeline::Selection& selection) {
    if (selection.everything()) {
      return;
    }
    if (!selection.steps.empty()) {
      leave_out_unless("it has none of these steps", [&](const Share& share) {
        return has_any_step(*share.aligned, selection.steps);
      });
    }
    for (Share& share : shares_) {
      share.part = selected(*share.aligned, selection);
    }
  }

  // Keeps them all if none would be left.
  template <typename Keep>
  void leave_out_unless(const std::string& cause, Keep keep) {
    const auto rest = std::ranges::stable_partition(shares_, keep);
    if (rest.size() == shares_.size()) {
      return;
    }
    for (const Share& share : rest) {
      warnings_.push_back(share.rank->label + " is left out: " + cause);
    }
    shares_.erase(rest.begin(), rest.end());
  }

  void add_device_files(const Share& share) {
    if (share.devices.empty()) {
      throw Error("there is no device work for acelyzer to read");
    }
    for (const std::int64_t device : share.devices) {
      const std::string label = share.rank->label + ".device" + std::to_string(device);
      files_.push_back({&share, label, share.rank->number, device});
    }
  }

  std::vector<std::string>& warnings_;
  std::vector<Share> shares_;
  std::vector<File> files_;
};

bool is_folder(const std::string& output) { return !is_export_path(output); }

// x.rank0.json for x.json, and folder/rank0.json for a folder.
std::string labelled_path(const std::string& output, const std::string& label, Reader reader) {
  if (is_folder(output)) {
    const std::string_view suffix = reader == Reader::tensorboard ? tensorboard_suffix : ".json";
    return fs::path(output) / (label + std::string(suffix));
  }
  const std::string lower = folded(output);
  std::size_t suffix = lower.size() - (lower.ends_with(".gz") ? 3 : 0);
  suffix = lower.substr(0, suffix).ends_with(tensorboard_suffix)
               ? suffix - tensorboard_suffix.size()
               : lower.rfind('.', suffix - 1);
  const std::size_t stem = output.size() - (lower.size() - suffix);
  return output.substr(0, stem) + "." + label + output.substr(stem);
}

std::unique_ptr<Timeline> adapted(Timeline& input, const File& file, Reader reader) {
  switch (reader) {
    case Reader::hta:
      return readers::for_hta(input);
    case Reader::tensorboard:
      return readers::for_tensorboard(input);
    case Reader::acelyzer:
      return readers::for_acelyzer(input, file.share->devices, file.device);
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

void note_pitfalls(const std::string& output, Reader reader, RankFiles& written) {
  const std::string_view name = written.paths.front();
  if (reader == Reader::tensorboard && !name.ends_with(tensorboard_suffix) &&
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

void check_rank_output(const std::string& output, Reader reader) {
  const std::string lower = folded(output);
  if (reader != Reader::none && lower.ends_with(".pftrace")) {
    throw invalid_argument("--for writes JSON: give -o a folder, or a name that ends in .json");
  }
  if (reader == Reader::acelyzer && lower.ends_with(".json.gz")) {
    throw invalid_argument(
        "acelyzer reads no gzip: give -o a folder, or a name that ends in .json");
  }
  if (lower.empty()) {
    check_export_path(output);
  }
}

RankFiles export_ranks(std::vector<std::unique_ptr<Timeline>> inputs, const std::string& output,
                       Reader reader, const ExportOptions& options) {
  check_rank_output(output, reader);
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
  const Plan plan(ranks, reader, options.selection, written.warnings);
  const std::vector<File>& files = plan.files();
  const bool keeps_name = reader != Reader::none && files.size() == 1 && !is_folder(output);
  for (const File& file : files) {
    written.paths.push_back(keeps_name ? output : labelled_path(output, file.label, reader));
    for (const Rank& rank : ranks) {
      check_not_an_input(written.paths.back(), rank.timeline->info());
    }
  }
  if (is_folder(output)) {
    make_folder(output);
  }
  for (std::size_t index = 0; index < files.size(); ++index) {
    const auto progress = [&](double share) {
      if (options.progress) {
        options.progress((static_cast<double>(index) + share) / static_cast<double>(files.size()));
      }
    };
    Relabelled numbered(files[index].share->timeline());
    numbered.set_rank(files[index].rank);
    const std::unique_ptr<Timeline> for_reader = adapted(numbered, files[index], reader);
    export_timeline(for_reader ? *for_reader : numbered, written.paths[index],
                    {.progress = progress});
  }
  note_pitfalls(output, reader, written);
  return written;
}

}  // namespace tracebay::exporting
