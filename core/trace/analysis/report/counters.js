// Counters over time and for each kernel, and the tables that plugins supply.

function plainNumber(value, digits = 3) {
  if (Number.isInteger(value)) return show.count(value);
  const size = Math.abs(value);
  return size >= 10 ** digits ? show.count(Math.round(value)) : String(Number(value.toPrecision(digits)));
}

function amount(value, unit) {
  if (unit === "bytes") return show.bytes(value);
  return plainNumber(value) + (unit == null || unit === "%" ? unit ?? "" : ` ${unit}`);
}

const withUnit = (name, unit) =>
  unit == null || [` ${unit}`, `(${unit})`, "%"].some((end) => ` ${name}`.endsWith(end))
    ? name
    : `${name} (${unit})`;

// A percentage also gets a bar.
function measureColumn(title, key, format, isShare) {
  const column = numberColumn(title, key, format);
  const cell = (row) => (column.value(row) == null
    ? column.cell(row)
    : html("div", { class: "share small" },
      bar([["compute", Math.min(Math.max(column.value(row), 0), 100)]], 100), column.cell(row)));
  return isShare ? { ...column, cell } : column;
}

// `levels` holds the lowest and the highest value of each bin, in thousandths of the row's range.
function counterChart(row, levels) {
  const slots = levels.length / 2;
  const valueAt = (level) => row.min + ((row.max - row.min) * level) / 1000;
  // From 0, so that a small ripple looks small.
  const [floor, top] = [Math.min(row.min, 0), Math.max(row.max, row.unit === "%" ? 100 : 0)];
  const y = (value) => (top > floor ? 96 - (92 * (value - floor)) / (top - floor) : 96).toFixed(1);
  const bins = Array.from({ length: slots }, (_, x) => x)
    .filter((x) => levels[2 * x] >= 0)
    .map((x) => ({ x, low: y(valueAt(levels[2 * x])), high: y(valueAt(levels[2 * x + 1])) }));
  const edge = (side) =>
    bins.map((bin, index) => `${index ? "L" : "M"}${bin.x} ${bin[side]}h1`).join("");
  const area = bins.length > 0 ? `${edge("high")}V${y(0)}H${bins[0].x}z` : "";
  const binNs = data.duration_ns / slots;
  const onpointermove = (event) => {
    const slot = slotUnder(event, slots);
    if (levels[2 * slot] < 0) return showTooltip(event);
    const values = new Set(levels.slice(2 * slot, 2 * slot + 2).map((level) =>
      amount(valueAt(level), row.unit)));
    const at = moment(data.report.counters.first_ns + slot * binNs, Math.max(binNs, 1));
    showTooltip(event, html("strong", {}, row.name), html("div", {}, html("span", {}, at),
      [...values].join(" to ")));
  };
  const attributes = { class: "chart series", height: 30, role: "img", "aria-label": row.name };
  const geometry = { viewBox: `0 0 ${slots} 100`, preserveAspectRatio: "none" };
  return svg("svg", { ...attributes, ...geometry, onpointermove, onpointerleave: showTooltip },
    svg("path", { class: "area", d: area }),
    svg("path", { class: "line", d: edge("high") + edge("low") }));
}

function countersSection() {
  const { levels, first_ns: firstNs, omitted_series: more } = data.report.counters;
  const rows = data.counters.slice(0, levels.length).map((row, index) => ({ ...row, index }));
  if (rows.length + more === 0) return null;
  const amountColumn = (title, key) =>
    ({ ...numberColumn(title, key), cell: (row) => amount(row[key], row.unit) });
  const columns = [
    nameColumn("Name"),
    severalProcesses && textColumn("Rank", ({ process }) => processLabel(process)),
    rows.some(({ label }) => label) && textColumn("Device", ({ label }) => label ?? ""),
    {
      title: timeAxis(firstNs, Math.max(data.duration_ns, 1), 5),
      style: "over-time",
      cell: (row) => levels[row.index].length > 0 && counterChart(row, levels[row.index]),
    },
    amountColumn("Min", "min"),
    amountColumn("Mean", "mean"),
    amountColumn("Max", "max"),
    countColumn("Samples", "count"),
  ].filter(Boolean);
  const filter = filterBox();
  const about = "Each counter over the whole trace, drawn from 0. The mean is that of its samples.";
  return section({ id: "counters", title: "Counters", about, tools: filter },
    sortableTable(columns, rows, { filter, firstRows: 16 }), omitted(more, "counters"));
}

function kernelCountersSection() {
  const { levels, kernels, omitted_kernels: more } = data.report.counters;
  if (kernels.length + more === 0) return null;
  const values = data.counters.slice(levels.length);
  const title = ({ name, unit }) => withUnit(name, unit);
  const metrics = new Map(values.map((value) => [title(value), value]));
  const rows = kernels.map((kernel) => ({
    ...kernel,
    means: new Map(values.splice(0, kernel.values).map((value) => [title(value), value.mean])),
  }));
  const columns = [
    nameColumn("Kernel"),
    countColumn("Count", "count"),
    timeColumn("Total", "total_ns"),
    ...[...metrics].map(([name, { unit }]) =>
      measureColumn(name, (row) => row.means.get(name), plainNumber, unit === "%")),
  ];
  const filter = filterBox();
  const about = "The mean of each kernel's runs that have counters.";
  return section({ id: "kernel-counters", title: "Kernel counters", about, tools: filter },
    sortableTable(columns, rows, { sortedBy: "Total", filter }), omitted(more, "kernels"));
}

function pluginSection(table, number) {
  const columns = table.columns.map(({ name, unit }, index) => {
    const numeric = table.rows.every((row) => row[index] == null || typeof row[index] === "number");
    const text = (row) => (row[index] == null ? "\u2013" : String(row[index]));
    if (!numeric) return textColumn(name, text);
    if (unit === "ns") return timeColumn(name, index);
    const isShare = unit === "%" || name.endsWith("%");
    const format = (value) => plainNumber(value, isShare ? 3 : 6);
    return measureColumn(withUnit(name, unit), index, format, isShare);
  });
  const about = `From the backend ${table.owner}.`;
  return section({ id: `table-${number}`, title: table.title, about, style: "results" },
    columns.length > 0 && sortableTable(columns, table.rows, { firstRows: 25 }),
    omitted(table.row_count - table.rows.length, "rows"));
}
