#include "core/trace/analysis/lines.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>
#include "core/trace/timeline/argument_keys.hpp"

namespace tracebay::analysis {
namespace {

using timeline::Event;

// A line in these says only how a framework launches, and not what the program asked for.
constexpr auto framework_marks = std::to_array<std::string_view>({
    "-packages/torch/",
    "-packages/triton/",
    "-packages/jax/",
    "-packages/cupy/",
    "-packages/numba/",
    "-packages/pyopencl/",
    "-packages/pytools/",
    "/tracebay/_",
    "<pyopencl",
    "<pytools",
    "<frozen ",
});

bool is_the_programs(std::string_view frame) {
  const auto has = [&](std::string_view mark) {
    return frame.find(mark) != std::string_view::npos;
  };
  const bool is_standard = has("/lib/python3") && !has("-packages/");
  return !is_standard && !frame.starts_with("torch/") && std::ranges::none_of(framework_marks, has);
}

std::int64_t number_at(const Event& event, std::string_view key) {
  const timeline::Arg* arg = event.find(key);
  return arg != nullptr && arg->type <= timeline::Type::unsigned_integer ? arg->value.i : -1;
}

}  // namespace

// Takes operators by number, and remembers the latest ones: those around the next are among them,
// unless it has 65,536 elder siblings.
class LineTally::Lineage {
public:
  struct Origin {
    Line line;
    bool is_of_forward = false;
  };

  // The engine's wrapper has no sequence number, but the backward operator right inside it has.
  Origin add(const Operator& op, const Operator* next) {
    const bool wraps = next != nullptr && next->parent == op.number && next->is_backward;
    const Operator& telling = wraps && op.sequence < 0 ? *next : op;
    Origin origin = find(by_number_, op.parent);
    if (const Line forward = telling.is_backward ? find(by_sequence_, key(telling)).line : Line()) {
      origin = {forward, true};
    } else if (op.line && !origin.is_of_forward) {
      origin.line = op.line;
    }
    by_number_[op.number % by_number_.size()] = {op.number, origin};
    if (op.sequence >= 0 && !op.is_backward) {
      by_sequence_[key(op) % by_sequence_.size()] = {key(op), origin};
    }
    return origin;
  }

private:
  using Table = std::vector<std::pair<std::uint64_t, Origin>>;

  static std::uint64_t key(const Operator& op) {
    return static_cast<std::uint64_t>(op.sequence) + 1;
  }
  static Origin find(const Table& table, std::uint64_t key) {
    const auto& [known, origin] = table[key % table.size()];
    return known == key ? origin : Origin{};
  }

  Table by_number_{std::size_t{1} << 16U};
  Table by_sequence_{std::size_t{1} << 18U};
};

LineTally::Line LineTally::line_of(const Event& event) {
  const timeline::Arg* stack = event.find(timeline::stack_key);
  if (stack == nullptr || stack->type != timeline::Type::text || stack->length == 0) {
    return std::nullopt;
  }
  const auto first_of = [](std::string_view frames) {
    return frames.substr(0, frames.find(timeline::frame_separator));
  };
  for (std::string_view rest = stack->text(); !rest.empty();
       rest.remove_prefix(std::min(rest.size(), first_of(rest).size() + 1))) {
    if (is_the_programs(first_of(rest))) {
      return names_.number(timeline::Symbol(first_of(rest)));
    }
  }
  return names_.number(timeline::Symbol(first_of(stack->text())));
}

void LineTally::add(const Event& slice) {
  if (slice.is_work()) {
    work_.push({slice.launch, slice.op, slice.duration()});
  } else if (slice.is_operator()) {
    const std::int64_t sequence =
        std::max<std::int64_t>(number_at(slice, timeline::sequence_key), -1);
    operators_.push({slice.op, slice.parent, sequence, line_of(slice),
                     sequence >= 0 && number_at(slice, timeline::forward_thread_key) > 0});
  } else if (!slice.on_device() && slice.launch != 0) {
    launches_.push({slice.launch, line_of(slice)});
  }
}

timeline::Sorter<LineTally::Launched> LineTally::with_lines_of_launches() {
  timeline::Sorter<Launched> by_operator;
  launches_.rewind();
  for (work_.rewind(); const Launched* work = work_.peek(); work_.pop()) {
    while (launches_.peek() != nullptr && launches_.peek()->number < work->owner) {
      launches_.pop();
    }
    const Launch* launch = launches_.peek();
    by_operator.push({work->op, work->op, work->time,
                      launch != nullptr && launch->number == work->owner ? launch->line : Line()});
  }
  return by_operator;
}

void LineTally::finish(Summary& summary) {
  if (names_.overflowed()) {
    summary.notices.push_back(
        "there are too many different lines: the later ones are added up as " +
        std::string(other_names));
  }
  std::vector<LineFigures>& lines = summary.lines;
  for (std::string& name : names_.release()) {
    lines.push_back({std::move(name)});
  }
  timeline::Sorter<Launched> work = with_lines_of_launches();
  Lineage lineage;
  Lineage::Origin origin;
  std::uint64_t latest = 0;
  operators_.rewind();
  for (work.rewind(); const Launched* piece = work.peek(); work.pop()) {
    while (operators_.peek() != nullptr && operators_.peek()->number <= piece->op) {
      const Operator op = *operators_.peek();
      operators_.pop();
      origin = lineage.add(op, operators_.peek());
      latest = op.number;
    }
    const bool takes_operators = latest == piece->op && (origin.is_of_forward || !piece->line);
    if (const Line line = takes_operators ? origin.line : piece->line) {
      ++lines[*line].device_count;
      add_to(lines[*line].device_time, piece->time);
    }
  }
  std::erase_if(lines, [](const LineFigures& line) { return line.device_count == 0; });
  std::ranges::sort(lines, [](const LineFigures& a, const LineFigures& b) {
    return std::tie(b.device_time, a.name) < std::tie(a.device_time, b.name);
  });
}

}  // namespace tracebay::analysis
