#include "core/trace/analysis/diff/diff_views.hpp"

#include "core/trace/analysis/json_view.hpp"
#include "core/trace/analysis/listing.hpp"
#include "core/trace/analysis/page.hpp"
#include "core/trace/analysis/report_files.hpp"

namespace tracebay::analysis {
namespace {

// Grows only when a key changes its meaning or goes away.
constexpr std::int64_t diff_format = 1;

std::string sign_of(const Change& change) { return change.difference() < 0 ? "-" : "+"; }

std::string percent_of(const Change& change) {
  return change.before == 0
             ? ""
             : sign_of(change) + percent_text(std::abs(change.difference()), change.before);
}

std::string run_text(const Screen& screen, const char* role, const Run& run) {
  std::vector<std::string> parts{run.name};
  if (run.figures.has_steps) {
    parts.push_back(counted(run.steps, "steady step", "steady steps"));
  }
  std::ranges::copy_if(first_of(run.devices, 4), std::back_inserter(parts),
                       [](const std::string& name) { return !name.empty(); });
  return screen.line(role + join(parts, ", "));
}

std::string list_text(const Screen& screen, const ChangeList& list, std::size_t rows) {
  const auto same = std::ranges::count(list.changes, Outcome::same, &Change::outcome);
  const std::vector changed(list.changes.begin(), list.changes.end() - same);
  if (changed.empty()) {
    return list.changes.empty() ? "" : heading(screen, concat(list.title, ": no change"));
  }
  const Columns columns{{"Before"}, {"After"}, {"Change"}, {""}, {"Noise"}, {"Name", heads_row}};
  return listing(screen, list.title, columns, changed, rows,
                 [](const Change& change) {
                   const bool is_in_both = change.outcome < Outcome::added;
                   return Cells{time_text(change.before),
                                time_text(change.after),
                                sign_of(change) + time_text(std::abs(change.difference())),
                                is_in_both
                                    ? percent_of(change)
                                    : outcome_names[static_cast<std::size_t>(change.outcome)],
                                time_text(change.noise),
                                change.short_name};
                 }) +
         (same == 0 ? "" : concat("  ", count_text(same), " within the noise\n"));
}

std::string verdict_text(const Screen& screen, const Change& time) {
  const bool is_same = time.outcome == Outcome::same;
  const std::string verdict =
      is_same ? "within"
              : concat(outcome_names[static_cast<std::size_t>(time.outcome)], ", beyond");
  const Style change = time.difference() < 0 ? Style::good : Style::bad;
  return screen.styled(
      is_same ? Style::title : change,
      screen.line(concat(describe(time), ": ", verdict, " the noise of ", time_text(time.noise))));
}

void write_run(const Run& run, std::size_t rows, JsonOutput& out) {
  out.member("name", run.name);
  out.member("steps", run.figures.has_steps ? std::optional(run.steps) : std::nullopt);
  out.key("devices").values(first_of(run.devices, rows));
  out.key("notices").values(first_of(run.notices, rows));
}

void write_members(const Comparison& comparison, const JsonLimits& limits, JsonOutput& out) {
  out.member("format", diff_format);
  out.key("before").object([&] { write_run(comparison.before, limits.rows, out); });
  out.key("after").object([&] { write_run(comparison.after, limits.rows, out); });
  out.member("regression", comparison.fail_above ? std::optional(comparison.regression.has_value())
                                                 : std::nullopt);
  for (const ChangeList& list : comparison.lists) {
    const std::size_t rows = std::max<std::size_t>(limits.rows, 2);
    out.key(list.key).objects(first_of(list.changes, rows), [&](const Change& change) {
      out.member("name", change.name);
      if (limits.short_names && change.short_name != change.name) {
        out.member("short_name", change.short_name);
      }
      out.member("before_ns", change.before);
      out.member("after_ns", change.after);
      out.member("change_ns", change.difference());
      out.member("noise_ns", change.noise);
      out.member("verdict", outcome_names[static_cast<std::size_t>(change.outcome)]);
    });
  }
  out.key("notices").values(comparison.notices);
}

}  // namespace

std::string describe(const Change& change) {
  return concat(change.name, ": ", time_text(change.before), " to ", time_text(change.after),
                change.before == 0 ? "" : ", ", percent_of(change));
}

std::string as_text(const Screen& screen, const Comparison& comparison, std::size_t top_rows) {
  std::string text = run_text(screen, "Before: ", comparison.before) +
                     run_text(screen, "After:  ", comparison.after) + "\n";
  const std::vector<Change>& times = comparison.lists.front().changes;
  for (const Change& time : times) {
    if (&time == times.data() || time.before != times[0].before || time.after != times[0].after) {
      text += verdict_text(screen, time);
    }
  }
  for (const ChangeList& list : std::span(comparison.lists).subspan(1)) {
    text += list_text(screen, list, top_rows);
  }
  return text;
}

void write_json(const Comparison& comparison, std::FILE* file) {
  JsonOutput out(file);
  out.object([&] { write_members(comparison, {}, out); });
  std::fputc('\n', file);
}

std::string as_html(const Comparison& comparison) {
  return page_of(diff_script, [&](int halvings) {
    const JsonLimits limits{.rows = std::size_t{1000} >> halvings, .short_names = true};
    JsonOutput out(nullptr, std::max(2000 >> halvings, 250));
    out.object([&] {
      write_members(comparison, limits, out);
      out.key("lists").objects(comparison.lists, [&](const ChangeList& list) {
        out.member("key", list.key);
        out.member("title", list.title);
        out.member("count", list.changes.size());
      });
    });
    return std::string(out.text());
  });
}

}  // namespace tracebay::analysis
