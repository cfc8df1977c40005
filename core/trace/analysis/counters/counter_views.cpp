#include "core/trace/analysis/counters/counter_views.hpp"

#include <cmath>

#include "core/trace/analysis/listing.hpp"

namespace tracebay::analysis {
namespace {

// How far up its series' range a value lies, from 0 to `top`.
std::int64_t level_of(double value, const Spread& all, int top) {
  // Halved, so that no difference overflows.
  const double range = all.max / 2 - all.min / 2;
  return range > 0 ? std::llround((value / 2 - all.min / 2) / range * top) : (value > 0 ? top : 0);
}

std::string sparkline(const CounterSeries& series) {
  constexpr std::array blocks{"\u2581", "\u2582", "\u2583", "\u2584",
                              "\u2585", "\u2586", "\u2587", "\u2588"};
  constexpr std::size_t merged = counter_bins / 16;
  std::string line;
  for (std::span rest(series.bins); !rest.empty(); rest = rest.subspan(merged)) {
    Spread means;
    for (const Spread& bin : rest.first(merged)) {
      if (bin.count != 0) {
        means.add(bin.mean());
      }
    }
    line += means.count == 0 ? " "
                             : blocks[static_cast<std::size_t>(
                                   level_of(means.mean(), series.values, blocks.size() - 1))];
  }
  return line;
}

std::string amount_text(double value, const std::string& unit) {
  if (unit == "bytes" && value >= 0 && value < 1e18) {
    return bytes_text(std::llround(value));
  }
  return concat(number_text(value), unit.empty() || unit == "%" ? "" : " ", unit);
}

std::string series_text(const Screen& screen, const Summary& summary, std::size_t rows) {
  const Columns columns{{"Rank", left}, {"Device", left}, {"Count"},           {"Min"},
                        {"Mean"},       {"Max"},          {"Over time", left}, {"Name", heads_row}};
  return listing(screen, "Counters", columns, summary.series, rows,
                 [&](const CounterSeries& series) {
                   const Spread& values = series.values;
                   return Cells{process_cell(summary, series.process),
                                series.device,
                                count_text(values.count),
                                amount_text(values.min, series.unit),
                                amount_text(values.mean(), series.unit),
                                amount_text(values.max, series.unit),
                                sparkline(series),
                                series.name()};
                 });
}

const std::string& shown_name(const KernelCounters& kernel) {
  return kernel.short_name.empty() ? kernel.name : kernel.short_name;
}

std::string kernel_counters_text(const Screen& screen, const Summary& summary, std::size_t rows) {
  constexpr std::size_t name_width = 48;  // Each block repeats the names.
  Columns columns{{"Kernel", left}, {"Count"}};
  for (const Metric& metric : summary.metrics) {
    columns.push_back({with_unit(metric.name, metric.unit)});
  }
  const auto cells_of = [&](const KernelCounters& kernel) {
    Cells cells{shortened(shown_name(kernel), name_width), count_text(kernel.time.count)};
    const std::size_t first = cells.size();
    cells.resize(columns.size());
    for (const auto& [metric, values] : kernel.values) {
      cells[first + metric] = number_text(values.mean());
    }
    return cells;
  };
  return listing(with_width(screen), "Counters by kernel, the mean of a run", columns,
                 summary.kernel_counters, rows, cells_of);
}

void write_text_or_null(std::string_view key, const std::string& text, JsonOutput& out) {
  out.member(key, text.empty() ? std::nullopt : std::optional<std::string_view>(text));
}

void write_values(const std::string& name, const std::string& unit, const Spread& values,
                  JsonOutput& out) {
  out.member("name", name);
  write_text_or_null("unit", unit, out);
  out.member("count", values.count);
  out.member("min", values.min);
  out.member("mean", values.mean());
  out.member("max", values.max);
}

// As many as have, between them, a few values for each row that the limits allow.
std::span<const KernelCounters> kernels_within(const Summary& summary, const JsonLimits& limits) {
  constexpr std::size_t values_per_row = 4;
  std::size_t values = 0;
  const auto beyond = std::ranges::find_if(summary.kernel_counters, [&](const auto& kernel) {
    values += kernel.values.size();
    return values / values_per_row >= limits.rows;
  });
  return {summary.kernel_counters.begin(), beyond};
}

}  // namespace

std::string counters_text(const Screen& screen, const Summary& summary, std::size_t top_rows) {
  return series_text(screen, summary, std::max(top_rows, list_rows)) +
         kernel_counters_text(screen, summary, top_rows);
}

void write_counters(const Summary& summary, const JsonLimits& limits, JsonOutput& out) {
  for (const CounterSeries& series : first_of(summary.series, limits.rows)) {
    out.object([&] {
      write_values(series.name(), series.unit, series.values, out);
      out.member("kernel", std::monostate());
      out.member("counter", series.counter);
      out.member("field", series.field);
      out.member("process", series.process);
      out.member("device", series.device_index);
      write_text_or_null("label", series.device, out);
    });
  }
  for (const KernelCounters& kernel : kernels_within(summary, limits)) {
    for (const auto& entry : kernel.values) {
      out.object([&] {
        const Metric& metric = summary.metrics[entry.first];
        write_values(metric.name, metric.unit, entry.second, out);
        out.member("kernel", kernel.name);
        out.member("total", entry.second.total);
      });
    }
  }
}

void write_counter_charts(const Summary& summary, const JsonLimits& limits, JsonOutput& out) {
  const auto series = first_of(summary.series, limits.rows);
  const auto kernels = kernels_within(summary, limits);
  out.member("first_ns", summary.start - summary.origin);
  out.member("omitted_series", summary.series.size() - series.size());
  out.member("omitted_kernels", summary.kernel_counters.size() - kernels.size());
  // For each bin its lowest and highest value, in thousandths of the series' range; -1 if none.
  out.key("levels").array([&] {
    for (const CounterSeries& each : series) {
      out.array([&] {
        for (const Spread& bin : each.bins) {
          for (const double value : {bin.min, bin.max}) {
            out.value(bin.count == 0 ? std::int64_t{-1} : level_of(value, each.values, 1000));
          }
        }
      });
    }
  });
  out.key("kernels").objects(kernels, [&](const KernelCounters& kernel) {
    out.member("name", kernel.name);
    out.member("short_name", shown_name(kernel));
    out.member("count", kernel.time.count);
    out.member("total_ns", kernel.time.total);
    out.member("values", kernel.values.size());
  });
}

}  // namespace tracebay::analysis
