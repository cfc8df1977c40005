// Any bytes as a Kineto file: they are refused with an Error, or give a sound timeline and summary.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string>

#include "core/support/text.hpp"
#include "core/trace/analysis/diff/diff_views.hpp"
#include "core/trace/analysis/summarise.hpp"
#include "core/trace/analysis/views.hpp"
#include "core/trace/collectives/alignment.hpp"
#include "core/trace/input/kineto/kineto.hpp"

namespace {

using namespace tracebay;

void require(bool condition) {
  if (!condition) {
    std::abort();
  }
}

void require_utf8(std::string_view text) { require(valid_utf8(text) == text); }

// A capture's window, which its export states, need not hold all of each event.
void check_events(timeline::Timeline& input, bool may_state_window) {
  const timeline::Info& info = input.info();
  timeline::for_each_event(input, [&](const timeline::Event& event) {
    require(event.start <= event.end);
    require(may_state_window || (info.start <= event.start && event.end <= info.end));
    require(event.source < info.sources.size());
    require_utf8(event.category.text());
    require_utf8(event.name.text());
    for (const timeline::Arg& arg : event.args) {
      require_utf8(arg.key.text());
      require_utf8(arg.length != 0 ? arg.text() : "");
    }
  });
}

std::int64_t total_of(const analysis::IdleTimes& idle) {
  return std::accumulate(idle.begin(), idle.end(), std::int64_t{0});
}

void check_comparison(analysis::Summary summary) {
  const analysis::Run run = analysis::run_of("run", std::move(summary));
  if (!run.figures.estimates.empty()) {
    const analysis::Comparison comparison = analysis::compare(run, run, 0);
    require(!comparison.regression);
    require_utf8(analysis::as_text({}, comparison, analysis::usual_top_rows));
  }
}

void check_views(const analysis::Summary& summary) {
  for (const analysis::DeviceFigures& device : summary.devices) {
    require(device.time.busy() <= device.time.span);
    require(total_of(device.idle) == device.time.idle());
  }
  for (const analysis::Step& step : summary.steps) {
    for (const analysis::ProcessStep& part : step.processes) {
      require(total_of(part.idle) == part.time.idle());
    }
  }
  require_utf8(analysis::as_text({.width = analysis::Screen::least_width}, summary));
  require(analysis::as_html(summary, "title").size() <= analysis::max_report_size);
  static std::FILE* const nowhere = std::fopen("/dev/null", "we");
  analysis::write_csv(summary, nowhere);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("trace", MFD_CLOEXEC);
  require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == static_cast<ssize_t>(size));
  std::unique_ptr<timeline::Timeline> input;
  try {
    input = import::import_json("/proc/self/fd/" + std::to_string(file), false, {}).timeline;
  } catch (const Error& error) {
    require(std::string_view(error.what()).find(": at byte ") != std::string_view::npos);
    return 0;
  }
  check_events(*input, memmem(data, size, "\"end_ns", 7) != nullptr);
  std::vector<std::unique_ptr<timeline::Timeline>> inputs;
  inputs.push_back(std::move(input));
  collectives::align(inputs, collectives::Clocks::shifted);
  input = std::move(inputs.front());
  check_views(analysis::summarise(*input, input->info().start, analysis::Extras::pictures));
  check_comparison(analysis::summarise(*input, input->info().start, analysis::Extras::per_step));
  return 0;
}
