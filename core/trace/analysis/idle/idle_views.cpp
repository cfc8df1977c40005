#include "core/trace/analysis/idle/idle_views.hpp"

#include "core/trace/analysis/listing.hpp"

namespace tracebay::analysis {
namespace {

// In the seconds that --from takes.
std::string moment_text(std::int64_t time) {
  return std::to_string(static_cast<double>(time) / 1e9) + " s";
}

std::string gaps_text(const Screen& screen, const Summary& summary, std::size_t rows) {
  const Columns columns{{"Length"},
                        {"At"},
                        {"Step", left},
                        {"Rank", left},
                        {"Device", left},
                        {"Cause", left},
                        {"The host was in", left},
                        {"Near line", left}};
  return listing(screen, "Longest gaps", columns, summary.gaps, rows, [&](const LongGap& gap) {
    std::vector<std::string> names{gap.scene.range, gap.scene.op, gap.scene.call};
    std::erase(names, "");
    const std::string step = gap.step ? std::to_string(*gap.step) : "";
    return Cells{time_text(gap.length),
                 moment_text(gap.start),
                 gap.is_warm_up ? std::string(trimmed(step + " warm-up")) : step,
                 process_cell(summary, gap.process),
                 summary.devices.size() > summary.processes.size() ? gap.device : "",
                 cause_names[gap.cause],
                 join(names, " > "),
                 without_upper_folders(gap.scene.line)};
  });
}

std::optional<std::string_view> if_any(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional<std::string_view>(text);
}

void write_gap(const LongGap& gap, JsonOutput& out) {
  out.member("process", gap.process);
  out.member("device", gap.device_index);
  out.member("since_ns", gap.start);
  out.member("total_ns", gap.length);
  out.member("cause", cause_names[gap.cause]);
  out.member("step", gap.step);
  out.member("warm_up", gap.is_warm_up);
  out.member("range", if_any(gap.scene.range));
  out.member("operator", if_any(gap.scene.op));
  out.member("call", if_any(gap.scene.call));
  out.member("line", if_any(gap.scene.line));
}

}  // namespace

std::string steady_state_text(const Screen& screen, const Summary& summary) {
  SteadyState all;
  for (const SteadyState& state : summary.steady_states) {
    add_to(all.steps, state.steps);
    add_to(all.span, state.span);
    add_to(all.busy, state.busy);
    all.warm_up_steps = std::max(all.warm_up_steps, state.warm_up_steps);
    all.warm_up_time = std::max(all.warm_up_time, state.warm_up_time);
  }
  if (all.span == 0) {
    return {};
  }
  const auto processes = std::ssize(summary.steady_states);
  const bool has_steps = std::ranges::all_of(summary.steady_states, &SteadyState::steps);
  std::string text = "Steady state: ";
  text += has_steps ? concat(counted(all.steps / processes, "step", "steps"), " of ",
                             time_text(all.span / all.steps))
                    : time_text(all.span / processes);
  text += summary.devices.empty() ? "" : concat(", ", percent_text(all.busy, all.span), " busy");
  if (all.warm_up_time != 0) {
    text += concat(", after a warm-up of ", time_text(all.warm_up_time));
    text += all.warm_up_steps != 0 ? " in " + counted(all.warm_up_steps, "step", "steps") : "";
  }
  return screen.line(text);
}

std::string findings_text(const Screen& screen, const Summary& summary) {
  constexpr std::size_t indent = 5;
  std::string text = summary.findings.empty() ? "" : heading(screen, "Findings");
  for (const Finding& finding : summary.findings) {
    const std::string rank = process_cell(summary, finding.process);
    const std::string title =
        concat(std::to_string(&finding - summary.findings.data() + 1), ". ", finding.title, ": ",
               time_text(finding.at_stake), ", ", percent_text(finding.at_stake, finding.out_of),
               rank.empty() ? "" : " on ", rank);
    text +=
        concat(screen.styled(Style::notable, screen.line(title, 2)),
               screen.paragraph(finding.evidence, indent), screen.paragraph(finding.caveat, indent),
               screen.paragraph("Try: " + finding.advice, indent));
  }
  return text;
}

std::string idle_text(const Screen& screen, const Summary& summary, std::size_t device_rows,
                      std::size_t gap_rows) {
  if (summary.gaps.empty()) {
    return {};
  }
  const Columns columns{{"Rank", heads_row},
                        {"Device", heads_row},
                        {"Idle"},
                        {"Input"},
                        {"GC"},
                        {"Tracer"},
                        {"Call"},
                        {"Host"},
                        {"Launch"},
                        {"Unknown"}};
  return listing(screen, "Idle time by cause", columns, summary.devices, device_rows,
                 [&](const DeviceFigures& device) {
                   Cells cells{process_cell(summary, device.process), device.label,
                               time_text(device.time.idle())};
                   std::ranges::transform(device.idle, std::back_inserter(cells), time_cell);
                   return cells;
                 }) +
         gaps_text(screen, summary, gap_rows);
}

void write_causes(const IdleTimes& idle, JsonOutput& out) {
  for (std::size_t cause = 0; cause < idle.size(); ++cause) {
    out.member(cause_names[cause] + std::string("_ns"), idle[cause]);
  }
}

void write_idle_members(const Summary& summary, const JsonLimits& limits, JsonOutput& out) {
  out.key("findings").objects(summary.findings, [&](const Finding& finding) {
    out.member("kind", finding.kind);
    out.member("title", finding.title);
    out.member("process", finding.process);
    out.member("at_stake_ns", finding.at_stake);
    out.member("out_of_ns", finding.out_of);
    out.member("evidence", finding.evidence);
    out.member("caveat", if_any(finding.caveat));
    out.member("advice", finding.advice);
  });
  out.key("steady_state")
      .objects(first_of(summary.steady_states, limits.machines), [&](const auto& state) {
        out.member("process", state.process);
        out.member("steps", state.steps);
        out.member("span_ns", state.span);
        out.member("busy_ns", state.busy);
        out.member("warm_up_steps", state.warm_up_steps);
        out.member("warm_up_ns", state.warm_up_time);
      });
  out.key("idle").array([&] {
    for (const DeviceFigures& device : first_of(summary.devices, limits.machines)) {
      for (std::size_t cause = 0; cause < cause_names.size(); ++cause) {
        if (device.idle[cause] != 0) {
          out.object([&] {
            out.member("process", device.process);
            out.member("device", device.index);
            out.member("label", device.label);
            out.member("cause", cause_names[cause]);
            out.member("total_ns", device.idle[cause]);
          });
        }
      }
    }
  });
  out.key("gaps").objects(summary.gaps, [&](const LongGap& gap) { write_gap(gap, out); });
}

}  // namespace tracebay::analysis
