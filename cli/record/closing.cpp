#include "cli/record/closing.hpp"

#include <algorithm>
#include <cstdio>
#include <set>

#include "cli/output.hpp"
#include "cli/progress_line.hpp"
#include "core/format/file_names.hpp"
#include "core/support/error.hpp"
#include "core/support/folders.hpp"
#include "core/support/log.hpp"
#include "core/support/text.hpp"
#include "core/trace/analysis/summarise.hpp"
#include "core/trace/analysis/views.hpp"
#include "core/trace/export/export.hpp"
#include "core/trace/input/capture/captures.hpp"
#include "core/trace/input/capture/snapshot.hpp"
#include "core/trace/input/capture/triggered_snapshot.hpp"

namespace tracebay::cli {
namespace {

using session::as_reported;
using session::Reports;
using session::state_sentence;

// What went wrong, from the captures and from the processes' own reports. Either may know more: a
// killed process reports no loss, and an unwritable capture holds none.
class Faults {
public:
  Faults(const Closing& closing, const timeline::Info& info) : backends_(closing.reports.backends) {
    std::map<std::string, timeline::CountByReason> dropped;
    for (const timeline::Source& source : info.sources) {
      for (const auto& [reason, count] : source.dropped) {
        dropped[source.backend][as_reported(reason)] += count;
      }
      for (const auto& [reason, count] : source.left_out) {
        left_out_[source.backend][reason] += count;
      }
      Reports::Backend& backend = backends_[source.backend];
      backend.attached |= source.state == TRACEBAY_OK;
      if (source.state < 0 && source.state != TRACEBAY_UNAVAILABLE) {
        backend.failures.insert(as_reported(source.reason));
      }
    }
    for (const auto& [name, reasons] : dropped) {
      for (const auto& [reason, count] : reasons) {
        std::uint64_t& reported = backends_[name].losses[reason];
        reported = std::max(reported, count);
      }
    }
  }

  // Gives whether there was any.
  [[nodiscard]] bool warn() const {
    std::vector<std::string> lines;
    for (const auto& [name, backend] : backends_) {
      if (backend.missed && !backend.attached) {
        lines.push_back(state_sentence(name, TRACEBAY_UNAVAILABLE, backend.unavailable));
      }
      for (const std::string& failure : backend.failures) {
        lines.push_back(state_sentence(name, TRACEBAY_FAILED, failure));
      }
      for (const auto& [reason, count] : backend.losses) {
        lines.push_back(session::loss_sentence(name, "dropped", reason, count));
      }
    }
    for (const auto& [name, reasons] : left_out_) {
      for (const auto& [reason, count] : reasons) {
        lines.push_back(session::loss_sentence(name, "left out", reason, count));
      }
    }
    for (const std::string& fault : lines) {
      log::warning(fault);
    }
    return !lines.empty();
  }

  [[nodiscard]] std::uint64_t dropped() const {
    std::uint64_t count = 0;
    for (const auto& [name, backend] : backends_) {
      count += timeline::total(backend.losses);
    }
    return count;
  }

  // Empty if a warning has said it.
  [[nodiscard]] std::string why_nothing(const std::string& name, bool windowed) const {
    const auto found = backends_.find(name);
    const Reports::Backend backend = found != backends_.end() ? found->second : Reports::Backend{};
    if (!backend.failures.empty() || !backend.losses.empty() ||
        (backend.missed && !backend.attached)) {
      return "";
    }
    const char* when = windowed ? " within --delay and --duration" : "";
    if (backend.attached) {
      return concat(name, ": attached, but saw no work of the selected kinds", when);
    }
    if (!backend.armed && !backend.unavailable.empty()) {
      return state_sentence(name, TRACEBAY_UNAVAILABLE, backend.unavailable);
    }
    return concat(name, ": the program did not use its runtime", when);
  }

private:
  std::map<std::string, Reports::Backend> backends_;
  std::map<std::string, timeline::CountByReason> left_out_;
};

void warn_of_notices(const timeline::Info& info, const Reports& reports) {
  std::set<std::string> lines;
  for (const timeline::Notice& notice : info.notices) {
    const std::string& name = info.sources.at(notice.source).backend;
    const auto backend = reports.backends.find(name);
    const bool shown = backend != reports.backends.end() &&
                       backend->second.shown_notices.contains(as_reported(notice.text));
    if (const std::string line = concat(name, ": ", notice.text);
        !shown && lines.insert(line).second) {
      log::warning(line);
    }
  }
  for (const timeline::Unfinished& work : info.unfinished) {
    log::warning(timeline::describe(info, work));
  }
  for (const timeline::Damage& damage : info.damage) {
    log::warning(
        concat(damage.path, ": at byte ", std::to_string(damage.offset), ": ", damage.cause));
  }
}

// A process that could not write, and did not live to say how much it lost. Gives whether any.
bool warn_of_vanished(const timeline::Info& info, const Reports& reports) {
  std::set<std::string> vanished = reports.open_captures;
  for (const std::string& path : info.files) {
    vanished.erase(capture::FileName::of(path.substr(path.rfind('/') + 1)).stem);
  }
  if (!vanished.empty()) {
    log::warning(concat("all records of ", std::to_string(vanished.size()),
                        vanished.size() == 1 ? " process" : " processes",
                        " are lost, uncounted: it left neither a capture file nor an account"));
  }
  return !vanished.empty();
}

void warn_of_untraced(const Reports& reports) {
  for (const auto& [reason, program] : reports.untraced) {
    log::warning(concat(program, " ran untraced, as did any like it: ", reason));
  }
}

void explain_emptiness(const Closing& closing, const Faults& faults) {
  log::warning("nothing was recorded");
  if (closing.reports.complete && !closing.reports.loaded) {
    if (closing.reports.untraced.empty()) {
      log::warning(
          "the program did not load Tracebay; a static or setuid program cannot be traced");
    }
    return;
  }
  if (closing.setup.config.paused) {
    log::warning("the recording began paused; `tracebay start` begins it");
    return;
  }
  if (closing.setup.backends.empty()) {
    log::warning("no backend was selected, and the program made no annotations");
  }
  for (const loader::Selected& selected : closing.setup.backends) {
    // One that only accompanies others' records has no runtime to miss.
    const bool accompanies =
        selected.plugin.extension<tracebay_companion_extension>(TRACEBAY_EXTENSION_COMPANION)
            .size != 0;
    if (const std::string why = faults.why_nothing(selected.plugin.name, closing.windowed);
        !why.empty() && (selected.named || !accompanies)) {
      log::warning(why);
    }
  }
}

void say(const std::string& line) { std::fprintf(stderr, "%s\n", printable(line).c_str()); }

// Findings need all records linked, which takes time and temporary files. Neither may keep the job
// from ending.
void print_figures(const std::vector<std::string>& files, std::uint64_t records,
                   timeline::Timeline* linked) {
  constexpr std::uint64_t max_linked_records = 20'000'000;
  ProgressLine progress;
  std::unique_ptr<timeline::Timeline> opened;
  const auto open = [&](timeline::Depth depth) -> timeline::Timeline& {
    if (linked == nullptr) {
      opened =
          timeline::open_captures(files, {.depth = depth, .progress = progress.phase("Reading")});
      progress.clear();
    }
    return linked != nullptr ? *linked : *opened;
  };
  std::optional<analysis::Summary> summary;
  std::string obstacle = "there are many records";
  try {
    if (records <= max_linked_records) {
      timeline::Timeline& input = open(timeline::Depth::links);
      summary = analysis::summarise(input, input.info().start);
    }
  } catch (const Error& error) {
    obstacle = error.what();
  }
  const analysis::Summary shown =
      summary ? std::move(*summary) : analysis::summarise_work(open(timeline::Depth::events));
  std::fputs(analysis::as_closing_text(screen_of(stderr), shown).c_str(), stderr);
  if (!summary) {
    say(concat("The findings are left to `tracebay summary`: ", obstacle));
  }
}

}  // namespace

bool Closing::run() const {
  ProgressLine progress;
  const auto phase = [&](const char* verb) { return quiet ? nullptr : progress.phase(verb); };
  const std::vector<std::string> files = destination.files();
  for (const std::vector<std::string>& process : capture::group_segments(files)) {
    capture::fold_pool(process.back());
  }
  const auto depth = destination.export_path() ? timeline::Depth::links : timeline::Depth::counts;
  const auto input = timeline::open_captures(files, {.depth = depth, .progress = phase("Reading")});
  progress.clear();
  const timeline::Info& info = input->info();
  std::uint64_t written = 0;
  std::uint64_t aged_out = 0;
  std::uint64_t left_out = 0;
  for (const timeline::Source& source : info.sources) {
    written += source.written;
    aged_out += source.aged_out;
    left_out += timeline::total(source.left_out);
  }
  if (!quiet && written != 0) {
    print_figures(files, written, depth == timeline::Depth::links ? input.get() : nullptr);
  }
  const Faults faults(*this, info);
  warn_of_notices(info, reports);
  warn_of_untraced(reports);
  const bool vanished = warn_of_vanished(info, reports);
  const bool faulty = faults.warn() || vanished || !reports.complete || !info.damage.empty() ||
                      std::ranges::any_of(info.notices, &timeline::Notice::is_loss);
  if (written == 0) {
    if (!vanished) {
      explain_emptiness(*this, faults);
    }
    destination.tidy();
  }
  if (destination.export_path()) {
    exporting::export_timeline(*input, *destination.export_path(), phase("Writing"));
    progress.clear();
  }
  if (!quiet && written != 0) {
    say(concat("Records: ", std::to_string(written + aged_out + faults.dropped()), " emitted, ",
               std::to_string(written), " written, ", std::to_string(faults.dropped()),
               " dropped, ", std::to_string(left_out), " left out",
               aged_out != 0 ? ", " + std::to_string(aged_out) + " aged out" : ""));
    say("Capture: " + destination.folder());
    const std::string snapshots = concat(destination.folder(), "/", capture::snapshots_name);
    for (const std::string& name : list_folder(snapshots)) {
      if (!name.starts_with('.')) {
        say(concat("Snapshot: ", snapshots, "/", name));
      }
    }
  }
  if (!quiet && destination.export_path()) {
    say("Trace:   " + *destination.export_path());
  }
  return !faulty;
}

}  // namespace tracebay::cli
