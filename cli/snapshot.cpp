// tracebay snapshot
#include "core/trace/input/capture/snapshot.hpp"

#include <cstdio>
#include <memory>

#include "cli/command.hpp"
#include "cli/control/answers.hpp"
#include "cli/parquet.hpp"
#include "cli/progress_line.hpp"
#include "cli/reading.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/trace/export/export.hpp"
#include "core/trace/timeline/merge.hpp"

namespace tracebay::cli {
namespace {

struct SnapshotArguments {
  std::string folder;
  std::string output;
  bool own_clocks = false;
};

// The snapshot does not depend on it: it only adds what vendors still hold.
void ask_to_flush(Job& job) {
  constexpr std::chrono::seconds patience(1);
  try {
    print_answers(job.ask(std::nullopt, patience), "flushed");
  } catch (const Error& error) {
    warn(concat(error.what(), "; the last half second of device work may be missing"));
  }
}

void export_snapshot(const std::vector<std::string>& files, const SnapshotArguments& arguments) {
  const capture::ScratchSnapshot scratch(files);
  ProgressLine progress;
  auto inputs = import::open_each_input(
      {scratch.folder()},
      {.clocks = arguments.own_clocks ? import::Clocks::own : import::Clocks::stretched,
       .progress = progress.phase("Reading")});
  progress.clear();
  tell_of_clocks(inputs);
  const auto input = timeline::merged(std::move(inputs));
  for (const std::string& warning : timeline::warnings(input->info())) {
    warn(warning);
  }
  exporting::export_timeline(*input, arguments.output, progress.phase("Writing"));
}

int run_snapshot(const SnapshotArguments& arguments) {
  if (arguments.output.empty()) {
    throw invalid_argument("--output: the name is empty");
  }
  refuse_parquet("snapshot", arguments.output);
  Job job(arguments.folder);
  if (!job.has_processes()) {
    throw Error("no process has recorded into " + arguments.folder);
  }
  if (job.is_running()) {
    ask_to_flush(job);
  }
  if (exporting::is_export_path(arguments.output)) {
    export_snapshot(job.files(), arguments);
  } else {
    capture::take_snapshot(job.files(), arguments.output, "");
  }
  std::printf("Snapshot: %s\n", printable(arguments.output).c_str());
  return 0;
}

}  // namespace

Command snapshot_command() {
  const auto arguments = std::make_shared<SnapshotArguments>();
  return {"snapshot",
          "Save what a job has recorded, while it runs on",
          {job_option(arguments->folder),
           {"-o,--output", "NAME",
            "A new capture folder, or a trace that ends in .json, .json.gz or .pftrace",
            &arguments->output, true},
           own_clocks_option(arguments->own_clocks)},
          {{"Save what the ring holds, for Perfetto", "tracebay snapshot job -o spike.pftrace"}},
          reading_variables(),
          [arguments] { return run_snapshot(*arguments); }};
}

}  // namespace tracebay::cli
