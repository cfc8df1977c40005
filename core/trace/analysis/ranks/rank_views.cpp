#include "core/trace/analysis/ranks/rank_views.hpp"

#include <cmath>

#include "core/trace/analysis/listing.hpp"

namespace tracebay::analysis {
namespace {

constexpr std::size_t max_heat_rows = 128;
constexpr std::size_t max_heat_columns = 100;

// By process: how much longer than the median it was at work in these steps, as a share of them.
std::vector<std::optional<double>> excess_in(std::span<const Step> steps, std::size_t processes) {
  std::vector<double> excess(processes);
  std::vector<double> length(processes);
  for (const Step& step : steps) {
    std::vector<ProcessStep> parts = step.processes;
    const auto median = parts.begin() + (std::ssize(parts) - 1) / 2;
    std::ranges::nth_element(parts, median, {}, &ProcessStep::own_time);
    for (const ProcessStep& part : parts) {
      excess[part.process] += static_cast<double>(part.own_time() - median->own_time());
      length[part.process] += static_cast<double>(median->own_time());
    }
  }
  std::vector<std::optional<double>> shares(processes);
  for (std::size_t process = 0; process < processes; ++process) {
    if (length[process] > 0) {
      shares[process] = excess[process] / length[process];
    }
  }
  return shares;
}

}  // namespace

std::string collectives_text(const Screen& screen, const Summary& summary, std::size_t top_rows) {
  const Columns columns{{"Total"}, {"Waiting"}, {"Count"},         {"Unmatched"},
                        {"Ranks"}, {"Size"},    {"Bus bandwidth"}, {"Name", heads_row}};
  return listing(screen, "Collectives", columns, summary.collectives, top_rows,
                 [&](const CollectiveFigures& row) {
                   const bool lacks_matches =
                       row.matched < row.count && summary.processes.size() > 1;
                   const double rate = std::min(row.bus_gb_per_s().value_or(0) * 1e9, 1e18);
                   return Cells{time_text(row.time),
                                time_cell(row.wait),
                                count_text(row.count),
                                lacks_matches ? count_text(row.count - row.matched) : "",
                                row.ranks ? count_text(*row.ranks) : "",
                                row.size ? bytes_text(*row.size) : "",
                                rate > 0 ? bytes_text(std::llrint(rate)) + "/s" : "",
                                row.name};
                 });
}

void write_collectives(const Summary& summary, std::size_t limit, JsonOutput& out) {
  out.objects(first_of(summary.collectives, limit), [&](const CollectiveFigures& row) {
    out.member("name", row.name);
    out.member("ranks", row.ranks);
    out.member("size", row.size);
    out.member("count", row.count);
    out.member("matched", row.matched);
    out.member("bytes", row.bytes);
    out.member("total_ns", row.time);
    out.member("wait_ns", row.wait);
    out.member("bus_gb_per_s", row.bus_gb_per_s());
  });
}

// A cell has the worst rank of its row, so that one among a thousand still shows.
void write_heat_map(const Summary& summary, JsonOutput& out) {
  const std::size_t processes = summary.processes.size();
  const std::size_t per_row = (processes + max_heat_rows - 1) / max_heat_rows;
  const std::size_t per_column = (summary.steps.size() + max_heat_columns - 1) / max_heat_columns;
  out.member("ranks_in_row", per_row);
  out.key("labels").array([&] {
    for (std::size_t first = 0; first < processes; first += per_row) {
      out.value(summary.processes[first].label);
    }
  });
  out.key("columns").array([&] {
    for (std::span rest(summary.steps); processes > 1 && !rest.empty();) {
      const auto steps = rest.first(std::min(per_column, rest.size()));
      rest = rest.subspan(steps.size());
      const std::vector<std::optional<double>> excess = excess_in(steps, processes);
      out.object([&] {
        out.member("first", steps.front().number);
        out.member("last", steps.back().number);
        // For each row, the process and its excess in thousandths.
        out.key("cells").array([&] {
          for (std::size_t first = 0; first < processes; first += per_row) {
            const auto row = std::span(excess).subspan(first, std::min(per_row, processes - first));
            const std::optional<double>& worst = *std::ranges::max_element(row);
            out.value(std::int64_t{&worst - excess.data()});
            out.value(worst ? std::optional<std::int64_t>(std::llrint(std::min(*worst, 1e6) * 1000))
                            : std::nullopt);
          }
        });
      });
    }
  });
}

}  // namespace tracebay::analysis
