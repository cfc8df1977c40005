#include "runs/emitter.hpp"

#include <cmath>

namespace tracebay::aie {
namespace {

using sdk::field;

constexpr std::uint32_t device_index = 0;
constexpr std::uint32_t host_clock = TRACEBAY_CLOCK_MONOTONIC_RAW;

struct StallChart {
  Chart chart;
  const char* title;
};
constexpr std::array<StallChart, 3> stall_charts{{
    {Chart::ddr_stalls, "DDR stall cycles"},
    {Chart::core_stalls, "Core stall cycles"},
    {Chart::mem_tile_stalls, "Mem tile stall cycles"},
}};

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

// A record's values, in the order of its schema's fields.
class Values {
public:
  explicit Values(const sdk::Sink& sink) : sink_(sink) {}

  Values& number(std::optional<std::uint64_t> value) {
    return add({.u = value.value_or(0)}, value);
  }
  Values& real(std::optional<double> value) { return add({.d = value.value_or(0)}, value); }
  Values& text(std::optional<std::string_view> value) {
    return add({.u = value ? sink_.intern(*value) : 0}, value);
  }

  // Leaves out a counter without any series.
  void emit(tracebay_record record) const {
    record.absent = absent_;
    record.values = values_.data();
    if (any_present_) {
      sink_.emit(record);
    }
  }

private:
  template <typename Value>
  Values& add(tracebay_value slot, const std::optional<Value>& value) {
    absent_ |= value ? 0 : 1U << count_;
    any_present_ = any_present_ || value;
    values_.at(count_++) = slot;
    return *this;
  }

  const sdk::Sink& sink_;
  std::array<tracebay_value, TRACEBAY_MAX_FIELDS> values_{};
  std::uint32_t count_ = 0;
  std::uint32_t absent_ = 0;
  bool any_present_ = false;
};

double to_nanoseconds(double ticks, double clock_mhz) { return ticks * 1000 / clock_mhz; }

std::vector<tracebay_field> layer_fields() {
  std::vector fields{
      field("timing", TRACEBAY_TYPE_STRING),  field("inference", TRACEBAY_TYPE_UINT),
      field("slot", TRACEBAY_TYPE_UINT),      field("ticks", TRACEBAY_TYPE_UINT),
      field("verdict", TRACEBAY_TYPE_STRING), field("compute_cycles", TRACEBAY_TYPE_UINT)};
  for (const Figure& figure : figures) {
    fields.push_back(field(figure.name, TRACEBAY_TYPE_UINT));
  }
  return fields;
}

std::vector<tracebay_field> chart_fields(Chart chart) {
  std::vector<tracebay_field> fields;
  for (const Figure& figure : figures) {
    if (figure.chart == chart) {
      fields.push_back(field(figure.name, TRACEBAY_TYPE_UINT));
    }
  }
  return fields;
}

std::vector<tracebay_field> row_fields() {
  std::vector fields{
      field("layer", TRACEBAY_TYPE_STRING),      field("uC", TRACEBAY_TYPE_UINT),
      field("verdict", TRACEBAY_TYPE_STRING),    field("est. us", TRACEBAY_TYPE_DOUBLE),
      field("read GB/s", TRACEBAY_TYPE_DOUBLE),  field("write GB/s", TRACEBAY_TYPE_DOUBLE),
      field("total cycles", TRACEBAY_TYPE_UINT), field("compute cycles", TRACEBAY_TYPE_UINT)};
  for (const TableStall& stall : table_stalls) {
    fields.push_back(field(stall.column, TRACEBAY_TYPE_UINT));
  }
  return fields;
}

}  // namespace

struct Emitter::Interval {
  const Layer& layer;
  Figures measured;
  tracebay_id track;
  std::string place;
  std::uint64_t start;
  std::uint64_t end;
  double nanoseconds;
};

Emitter::Emitter(const sdk::Sink& sink) : sink_(sink) {
  sink_.declare_device(device_index, "AMD AI Engine", "AIE 0");
  sdk::Schema api{TRACEBAY_KIND_RUNTIME, "privateuse1_runtime", TRACEBAY_ON_THREAD, host_clock};
  wait_schema_ = sink_.declare_schema(api);
  api.flow = TRACEBAY_FLOW_START;
  api.work = sink_.work_if_wanted(TRACEBAY_KIND_KERNEL);
  launch_schema_ = sink_.declare_schema(api);
  run_schema_ = sink_.declare_schema(
      {TRACEBAY_KIND_KERNEL, "kernel", TRACEBAY_ON_DEVICE, host_clock, TRACEBAY_FLOW_END},
      {field("timing", TRACEBAY_TYPE_STRING), field("context", TRACEBAY_TYPE_UINT),
       field("inference", TRACEBAY_TYPE_UINT), field("state", TRACEBAY_TYPE_UINT),
       field("control_file", TRACEBAY_TYPE_STRING)});
  layer_schema_ = sink_.declare_schema(
      {TRACEBAY_KIND_OTHER, "aie_layer", TRACEBAY_ON_DEVICE, host_clock}, layer_fields());

  const sdk::Schema counter{TRACEBAY_KIND_COUNTER, "aie_counter",
                            TRACEBAY_ON_DEVICE,    host_clock,
                            TRACEBAY_FLOW_NONE,    TRACEBAY_SHAPE_COUNTER};
  bandwidth_schema_ = sink_.declare_schema(
      counter, {field("read", TRACEBAY_TYPE_DOUBLE), field("write", TRACEBAY_TYPE_DOUBLE)});
  for (std::size_t index = 0; index < stall_charts.size(); ++index) {
    stall_schemas_[index] = sink_.declare_schema(counter, chart_fields(stall_charts[index].chart));
  }
  row_schema_ = sink_.declare_schema(
      {.kind = TRACEBAY_KIND_COUNTER, .category = "aie_layers", .shape = TRACEBAY_SHAPE_ROW},
      row_fields());
}

tracebay_id Emitter::track(std::uint32_t context, std::optional<std::uint32_t> uc) const {
  const std::string name = "Context " + std::to_string(context) +
                           (uc ? " uC " + std::to_string(*uc) + " (estimated)" : " runs");
  // Room for each context's runs and microcontrollers, in round numbers.
  const std::uint64_t stream = (std::uint64_t{context} * 1000) + (uc ? 100 + *uc : 1);
  return sink_.declare_track({.device = device_index, .stream = stream, .name = name.c_str()});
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
  Values(sink_)
      .text("host")
      .number(inference.context)
      .number(inference.number)
      .number(state != 0 ? std::optional(state) : std::nullopt)
      .text(control_file.empty() ? std::nullopt : std::optional(control_file))
      .emit({.schema = run_schema_,
             .name = sink_.intern(inference.kernel),
             .track = track(inference.context, std::nullopt),
             .start = inference.start,
             .end = end,
             .correlation = inference.correlation});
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
        track(inference.context, layer.key.uc),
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
  values.emit({.schema = layer_schema_,
               .name = sink_.intern(interval.layer.key.name()),
               .track = interval.track,
               .start = interval.start,
               .end = interval.end,
               .correlation = inference.correlation});
}

// A viewer holds a counter's value until the next one, so the last layer ends with zeros.
void Emitter::layer_counters(const Interval& interval, bool back_to_zero) const {
  const auto level = [&](std::string_view figure) {
    const auto value = interval.measured[figure];
    return value && back_to_zero ? 0 : value;
  };
  const auto emit = [&](const Values& values, tracebay_id schema, const char* title) {
    const std::uint64_t time = back_to_zero ? interval.end : interval.start;
    values.emit({.schema = schema,
                 .name = sink_.intern(title + interval.place),
                 .track = interval.track,
                 .start = time,
                 .end = time});
  };
  emit(Values(sink_)
           .real(bandwidth(level("read_bytes"), interval.nanoseconds))
           .real(bandwidth(level("write_bytes"), interval.nanoseconds)),
       bandwidth_schema_, "DDR GB/s");
  for (std::size_t index = 0; index < stall_charts.size(); ++index) {
    Values values(sink_);
    for (const Figure& figure : figures) {
      if (figure.chart == stall_charts[index].chart) {
        values.number(level(figure.name));
      }
    }
    emit(values, stall_schemas_[index], stall_charts[index].title);
  }
}

void Emitter::table(const std::string& title, std::span<const Layer> rows, double clock_mhz) const {
  for (const Layer& row : rows) {
    const Figures measured(row.counts);
    const double nanoseconds = to_nanoseconds(static_cast<double>(row.ticks), clock_mhz);
    Values values(sink_);
    values.text(row.key.name())
        .number(row.key.uc)
        .text(measured.verdict())
        .real(nanoseconds / 1000)
        .real(bandwidth(measured["read_bytes"], nanoseconds))
        .real(bandwidth(measured["write_bytes"], nanoseconds))
        .number(measured["total_cycles"])
        .number(measured.compute_cycles());
    for (const TableStall& stall : table_stalls) {
      values.number(measured[stall.figure]);
    }
    values.emit({.schema = row_schema_, .name = sink_.intern(title)});
  }
}

}  // namespace tracebay::aie
