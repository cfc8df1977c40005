#include "runs/emitter.hpp"

#include <cmath>

#include "runs/record_family.hpp"

namespace tracebay::aie {
namespace {

constexpr std::uint32_t host_clock = TRACEBAY_CLOCK_MONOTONIC_RAW;
constexpr sdk::Schema counter_schema{TRACEBAY_KIND_COUNTER, "aie_counter",
                                     TRACEBAY_ON_DEVICE,    host_clock,
                                     TRACEBAY_FLOW_NONE,    TRACEBAY_SHAPE_COUNTER};

struct CycleChart {
  CycleChart(const sdk::Sink& sink, Chart shown, const char* name);

  Chart chart;
  const char* title;
  RecordFamily family;
};

struct TableStall {
  const char* column;
  std::string_view figure;
};
constexpr std::array<TableStall, 6> table_stalls{{
    {"memory stall", "memory_stall"},
    {"stream stall", "stream_stall"},
    {"cascade stall", "cascade_stall"},
    {"lock stall", "lock_stall"},
    {"DDR read stall", "read_memory_starvation"},
    {"DDR write stall", "write_memory_backpressure"},
}};

double to_nanoseconds(double ticks, double clock_mhz) { return ticks * 1000 / clock_mhz; }

FamilyField field_of(const Figure& figure) {
  return {figure.name, TRACEBAY_TYPE_UINT, figure.counts_bytes() ? "bytes" : "cycles"};
}

std::vector<FamilyField> layer_fields() {
  std::vector<FamilyField> fields{
      {"timing", TRACEBAY_TYPE_STRING},  {"inference", TRACEBAY_TYPE_UINT},
      {"slot", TRACEBAY_TYPE_UINT},      {"ticks", TRACEBAY_TYPE_UINT, "cycles"},
      {"verdict", TRACEBAY_TYPE_STRING}, {"compute_cycles", TRACEBAY_TYPE_UINT, "cycles"}};
  for (const Figure& figure : figures) {
    fields.push_back(field_of(figure));
  }
  return fields;
}

std::vector<FamilyField> chart_fields(Chart chart) {
  std::vector<FamilyField> fields;
  for (const Figure& figure : figures) {
    if (figure.chart == chart) {
      fields.push_back(field_of(figure));
    }
  }
  return fields;
}

CycleChart::CycleChart(const sdk::Sink& sink, Chart shown, const char* name)
    : chart(shown), title(name), family(sink, counter_schema, chart_fields(shown)) {}

// The verdict and its evidence come first, and fit a terminal. The keys tell the units.
std::vector<FamilyField> row_fields() {
  std::vector<FamilyField> fields{
      {"layer", TRACEBAY_TYPE_STRING},       {"uC", TRACEBAY_TYPE_UINT},
      {"verdict", TRACEBAY_TYPE_STRING},     {"compute %", TRACEBAY_TYPE_DOUBLE},
      {"est. us", TRACEBAY_TYPE_DOUBLE},     {"read GB/s", TRACEBAY_TYPE_DOUBLE},
      {"write GB/s", TRACEBAY_TYPE_DOUBLE},  {"total cycles", TRACEBAY_TYPE_UINT},
      {"compute cycles", TRACEBAY_TYPE_UINT}};
  for (const TableStall& stall : table_stalls) {
    fields.push_back({stall.column, TRACEBAY_TYPE_UINT});
  }
  fields.push_back({"PLIO GB/s", TRACEBAY_TYPE_DOUBLE});
  fields.push_back({"bank conflict", TRACEBAY_TYPE_UINT});
  return fields;
}

// Those up to the stalls. A table has the others only if they were measured.
constexpr FieldSet usual_columns = (1U << (9 + table_stalls.size())) - 1;

}  // namespace

struct Emitter::Families {
  explicit Families(const sdk::Sink& sink)
      : runs(sink,
             {TRACEBAY_KIND_KERNEL, "kernel", TRACEBAY_ON_DEVICE, host_clock, TRACEBAY_FLOW_END},
             {{"timing", TRACEBAY_TYPE_STRING},
              {"context", TRACEBAY_TYPE_UINT},
              {"inference", TRACEBAY_TYPE_UINT},
              {"state", TRACEBAY_TYPE_UINT},
              {"control_file", TRACEBAY_TYPE_STRING}}),
        layers(sink, {TRACEBAY_KIND_OTHER, "aie_layer", TRACEBAY_ON_DEVICE, host_clock},
               layer_fields()),
        bandwidth(
            sink, counter_schema,
            {{"read", TRACEBAY_TYPE_DOUBLE, "GB/s"}, {"write", TRACEBAY_TYPE_DOUBLE, "GB/s"}}),
        charts{{{sink, Chart::ddr_stalls, "DDR stall cycles"},
                {sink, Chart::core_stalls, "Core stall cycles"},
                {sink, Chart::mem_tile_stalls, "Mem tile stall cycles"},
                {sink, Chart::plio_cycles, "PLIO cycles"}}},
        rows(sink,
             {.kind = TRACEBAY_KIND_COUNTER, .category = "aie_layers", .shape = TRACEBAY_SHAPE_ROW},
             row_fields()) {}

  RecordFamily runs;
  RecordFamily layers;
  RecordFamily bandwidth;
  std::array<CycleChart, 4> charts;
  RecordFamily rows;
};

struct Emitter::Interval {
  const Layer& layer;
  Figures measured;
  tracebay_id track;
  std::string place;
  std::uint64_t start;
  std::uint64_t end;
  double nanoseconds;
};

Emitter::Emitter(const sdk::Sink& sink) : sink_(sink), families_(std::make_shared<Families>(sink)) {
  sdk::Schema api{TRACEBAY_KIND_RUNTIME, "privateuse1_runtime", TRACEBAY_ON_THREAD, host_clock};
  wait_schema_ = sink_.declare_schema(api);
  api.flow = TRACEBAY_FLOW_START;
  api.work = sink_.work_if_wanted(TRACEBAY_KIND_KERNEL);
  launch_schema_ = sink_.declare_schema(api);
}

void Emitter::declare_device(std::uint32_t index) const {
  sink_.declare_device(index, "AMD AI Engine", "AIE " + std::to_string(index));
}

tracebay_id Emitter::track(const Inference& inference, std::optional<std::uint32_t> uc) const {
  const std::string name = "Context " + std::to_string(inference.context) +
                           (uc ? " uC " + std::to_string(*uc) + " (estimated)" : " runs");
  // Room for each context's runs and microcontrollers, in round numbers.
  const std::uint64_t stream = (std::uint64_t{inference.context} * 1000) + (uc ? 100 + *uc : 1);
  return sink_.declare_track({.device = inference.device, .stream = stream, .name = name.c_str()});
}

void Emitter::call(const char* name, std::uint64_t start, std::uint64_t correlation) const {
  if (sink_.wants(TRACEBAY_KIND_RUNTIME)) {
    const std::uint64_t end = now();
    sink_.emit({.schema = correlation != 0 ? launch_schema_ : wait_schema_,
                .name = sink_.intern(name),
                .start = start,
                .end = end,
                .correlation = correlation});
  }
}

void Emitter::run(const Inference& inference, std::uint64_t end, std::uint32_t state,
                  std::string_view control_file) const {
  if (!sink_.wants(TRACEBAY_KIND_KERNEL)) {
    return;
  }
  families_->runs.emit(
      {.name = sink_.intern(inference.kernel),
       .track = track(inference, std::nullopt),
       .start = inference.start,
       .end = end,
       .correlation = inference.correlation},
      Values(sink_)
          .text("host")
          .number(inference.context)
          .number(inference.number)
          .number(state != 0 ? std::optional(state) : std::nullopt)
          .text(control_file.empty() ? std::nullopt : std::optional(control_file)));
}

void Emitter::layers(const Inference& inference, std::uint64_t slot, std::span<const Layer> layers,
                     double clock_mhz) const {
  const auto time_at = [&](std::int64_t ticks) {
    return inference.start + static_cast<std::uint64_t>(std::llround(
                                 to_nanoseconds(static_cast<double>(ticks), clock_mhz)));
  };
  for (std::size_t index = 0; index < layers.size(); ++index) {
    const Layer& layer = layers[index];
    const Interval interval{
        layer,
        Figures(layer.counts),
        track(inference, layer.key.uc),
        ", context " + std::to_string(inference.context) + " uC " + std::to_string(layer.key.uc),
        time_at(layer.start),
        time_at(layer.start + static_cast<std::int64_t>(layer.ticks)),
        to_nanoseconds(static_cast<double>(layer.ticks), clock_mhz)};
    layer_slice(inference, slot, interval);
    layer_counters(interval, false);
    const Layer* next = index + 1 < layers.size() ? &layers[index + 1] : nullptr;
    if (next == nullptr || next->key.uc != layer.key.uc || next->counts.empty()) {
      layer_counters(interval, true);
    }
  }
}

void Emitter::layer_slice(const Inference& inference, std::uint64_t slot,
                          const Interval& interval) const {
  Values values(sink_);
  values.text("estimated")
      .number(inference.number)
      .number(slot)
      .number(interval.layer.ticks)
      .text(interval.measured.verdict())
      .number(interval.measured.compute_cycles());
  for (const Figure& figure : figures) {
    values.number(interval.measured[figure.name]);
  }
  const tracebay_record record{.name = sink_.intern(interval.layer.key.name()),
                               .track = interval.track,
                               .start = interval.start,
                               .end = interval.end,
                               .correlation = inference.correlation};
  if (!families_->layers.emit(record, values, values.present())) {
    sink_.warn("a layer has room for 32 arguments, so its last figures are only on counter tracks");
  }
}

// A viewer holds a counter's value until the next one, so the last layer ends with zeros.
void Emitter::layer_counters(const Interval& interval, bool back_to_zero) const {
  const auto level = [&](std::string_view figure) {
    const auto value = interval.measured[figure];
    return value && back_to_zero ? 0 : value;
  };
  const auto emit = [&](const RecordFamily& family, const char* title, const Values& values) {
    const std::uint64_t time = back_to_zero ? interval.end : interval.start;
    if (values.present().any()) {
      family.emit({.name = sink_.intern(title + interval.place),
                   .track = interval.track,
                   .start = time,
                   .end = time},
                  values);
    }
  };
  const auto rate = [&](std::string_view figure) {
    return bandwidth(level(figure), interval.nanoseconds);
  };
  emit(families_->bandwidth, "DDR GB/s",
       Values(sink_).real(rate("read_bytes")).real(rate("write_bytes")));
  emit(families_->bandwidth, "PLIO GB/s", Values(sink_).real(rate("plio_read_bytes")));
  for (const CycleChart& chart : families_->charts) {
    Values values(sink_);
    for (const Figure& figure : figures) {
      if (figure.chart == chart.chart) {
        values.number(level(figure.name));
      }
    }
    emit(chart.family, chart.title, values);
  }
}

void Emitter::table(const std::string& title, std::span<const Layer> rows, double clock_mhz) const {
  std::vector<Values> cells;
  FieldSet columns = usual_columns;
  for (const Layer& row : rows) {
    const Figures measured(row.counts);
    const double nanoseconds = to_nanoseconds(static_cast<double>(row.ticks), clock_mhz);
    Values& values = cells.emplace_back(sink_);
    values.text(row.key.name())
        .number(row.key.uc)
        .text(measured.verdict())
        .real(measured.compute_percent())
        .real(nanoseconds / 1000)
        .real(bandwidth(measured["read_bytes"], nanoseconds))
        .real(bandwidth(measured["write_bytes"], nanoseconds))
        .number(measured["total_cycles"])
        .number(measured.compute_cycles());
    for (const TableStall& stall : table_stalls) {
      values.number(measured[stall.figure]);
    }
    values.real(bandwidth(measured["plio_read_bytes"], nanoseconds))
        .number(measured["memtile_bank_conflict"]);
    columns |= values.present();
  }
  for (const Values& values : cells) {
    families_->rows.emit({.name = sink_.intern(title)}, values, columns);
  }
}

}  // namespace tracebay::aie
