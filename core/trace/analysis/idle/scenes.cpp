#include "core/trace/analysis/idle/scenes.hpp"

#include "core/trace/analysis/operators/framework_args.hpp"
#include "core/trace/timeline/selection.hpp"

namespace tracebay::analysis {
namespace {

using timeline::Event;
using timeline::Kind;

constexpr std::string_view function_category = "python_function";

// torch.profiler records each function as a slice. Our own stacks are arguments.
std::string_view line_of(const Event& slice) {
  if (slice.category != function_category) {
    return program_line(slice);
  }
  const std::string_view name = slice.name.text();
  return name.find("): ") != std::string_view::npos && is_the_programs(name) ? name : "";
}

template <typename Rank>
void offer(std::string_view text, Rank rank, std::string& best, Rank& best_rank) {
  if (!text.empty() && (rank < best_rank || (rank == best_rank && text < best))) {
    best = text;
    best_rank = rank;
  }
}

}  // namespace

void SceneFinder::look_for(const Moment& moment, Scene& scene) {
  if (moment.length() > 0) {
    searches_.push_back({moment, &scene});
  }
}

void SceneFinder::list_processes(std::set<std::size_t>& processes) const {
  for (const Search& search : searches_) {
    processes.insert(search.moment.process);
  }
}

void SceneFinder::add(const Event& slice, std::uint32_t process) {
  for (Search& search : searches_) {
    const Moment& moment = search.moment;
    if (slice.start <= moment.to && slice.end > moment.from && slice.thread == moment.thread &&
        process == moment.process) {
      search.add(slice);
    }
  }
}

// The innermost range says most, and the outermost operator: it is the one that the program called.
void SceneFinder::Search::add(const Event& slice) {
  const std::int64_t shared = std::min(slice.end, moment.to) - std::max(slice.start, moment.from);
  const std::string_view name = slice.name.text();
  if (shared <= moment.length() / 2) {
    // Failing all else, the line of the launch that follows is near.
    if (moment.launch != 0 && slice.end > moment.to) {
      offer(line_of(slice), Rank{1, slice.duration()}, scene->line, line);
    }
    return;
  }
  offer(line_of(slice), Rank{0, slice.duration()}, scene->line, line);
  if (slice.is_operator()) {
    offer(name, Rank{0, -slice.duration()}, scene->op, op);
  } else if (slice.is_range()) {
    offer(timeline::step_number(slice) ? "" : name, Rank{0, slice.duration()}, scene->range, range);
  } else if (slice.kind == Kind::runtime || slice.kind == Kind::driver ||
             slice.kind == Kind::sync) {
    offer(name, Rank{0, -slice.duration()}, scene->call, call);
  }
}

}  // namespace tracebay::analysis
