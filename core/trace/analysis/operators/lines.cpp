#include "core/trace/analysis/operators/lines.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "core/trace/analysis/operators/framework_args.hpp"

namespace tracebay::analysis {

using timeline::Event;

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
  const std::string_view line = program_line(event);
  return line.empty() ? Line() : names_.number(timeline::Symbol(line));
}

void LineTally::add(const Event& slice) {
  if (slice.is_work()) {
    work_.push({slice.launch, slice.op, slice.duration()});
  } else if (slice.is_operator()) {
    const Sequence sequence = sequence_of(slice);
    operators_.push(
        {slice.op, slice.parent, sequence.number, line_of(slice), sequence.is_backward});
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
