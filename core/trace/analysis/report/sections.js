// The page: one function for each section, fed by the JSON of `tracebay summary`.

const severalProcesses = data.processes.length > 1;
const processLabel = (index) => data.processes[index]?.label ?? `process ${index}`;
const busyTime = (time) => time.span_ns - time.idle_ns;

function breakdownColumns(times, timeOf = (row) => row) {
  const longest = largest(times, (row) => timeOf(row).span_ns);
  return [
    { title: "", style: "wide", cell: (row) => breakdownBar(timeOf(row), longest) },
    ...[...WORK, { key: "overlap", title: "Overlap" }, PARTS.at(-1)].map(({ key, title }) =>
      timeColumn(title, (row) => timeOf(row)[`${key}_ns`])),
  ];
}

function overview() {
  const { kernels, devices, dropped, left_out: leftOut } = data.totals;
  const delay = data.launch_delay;
  return [
    html("h1", {}, data.report.title),
    html("p", {}, [
      show.plural(data.totals.records, "record"),
      show.plural(devices.count, "device"),
      show.plural(data.processes.length + data.report.omitted.processes, "process", "processes"),
    ].join(" \u00b7 ")),
    data.report.clocks && html("p", { class: "note" }, data.report.clocks),
    html("div", { class: "figures" },
      figure("Duration", show.time(data.duration_ns), "first record to last"),
      devices.count > 0 && busyFigure(),
      figure("Kernel time", show.time(kernels.total_ns), show.plural(kernels.count, "kernel")),
      delay.count > 0 && figure("Median launch delay", show.time(delay.median_ns),
        `99% within ${show.time(delay.p99_ns)}`),
      figure("Records lost", show.count(dropped + leftOut),
        `${show.count(dropped)} dropped, ${show.count(leftOut)} left out`,
        dropped + leftOut > 0 ? "warning" : "")),
  ];
}

function warningsSection() {
  const loss = ({ backend, count, stage, reason }) =>
    `${backend}: ${show.plural(count, "record")} ${stage.replace("_", " ")}: ${reason}`;
  const lines = [...data.loss.map(loss), ...data.notices];
  return lines.length > 0 && section({ id: "warnings", title: "Warnings", style: "warning" },
    html("ul", {}, lines.map((line) => html("li", {}, line))),
    omitted(data.report.omitted.warnings, "warnings"));
}

function utilisationSection() {
  const { first_ns: firstNs, bin_ns: binNs, shares } = data.report.utilisation;
  if (shares.length === 0) return null;
  const height = shares.length > 16 ? 22 : shares.length > 2 ? 40 : 72;
  const strips = shares.map((values, index) => {
    const device = data.devices[index];
    const label = `${severalProcesses ? `${processLabel(device.process)}, ` : ""}${device.label}`;
    return [
      html("div", { class: "label", title: `${label} ${device.name}` },
        html("div", {}, label), height > 30 && html("div", { class: "muted" }, device.name)),
      utilisationChart(values, firstNs, binNs, height, `Utilisation of ${label}`),
      html("div", { class: "busy" }, show.percent(busyTime(device), device.span_ns)),
    ];
  });
  const times = timeAxis(firstNs, (binNs * shares[0].length) / WORK.length, 8);
  const about = `What each device did in each ${show.time(binNs)}, and how busy it was in all. ` +
    "Times count from the start of the trace, as --from and --to do.";
  return section({ id: "utilisation", title: "Utilisation", about, tools: legend() },
    html("div", { class: "strips" }, strips, html("span"), times),
    omitted(data.totals.devices.count - shares.length, "devices"));
}

function stepsSection() {
  if (data.steps.length === 0) return null;
  const content = html("div");
  const compared = severalProcesses;
  const choosable = data.steps.some((step) => step.processes.length > 1);
  const choice = html("select", { "aria-label": "Rank", onchange: draw },
    html("option", { value: "" }, "Slowest rank of each step"),
    data.processes.map(({ label, steps }, value) => steps > 0 && html("option", { value }, label)));

  function draw() {
    const steps = data.steps.flatMap(({ step, slowest, processes }) => {
      const wanted = choice.value === "" ? slowest : Number(choice.value);
      const time = processes.find(({ process }) => process === wanted);
      return time ? [{ step, time, label: compared ? processLabel(wanted) : "" }] : [];
    });
    const columns = [
      numberColumn("Step", "step", String),
      compared && textColumn(choice.value === "" ? "Slowest" : "Rank", "label"),
      timeColumn("Time", ({ time }) => time.span_ns),
      ...breakdownColumns(steps, ({ time }) => time),
      data.devices.length > 0 && textColumn("Idle mostly", ({ time }) => mainCause(time)),
      steps.some(({ time }) => time.pace !== "steady") && textColumn("Pace", ({ time }) => time.pace),
    ].filter(Boolean);
    content.replaceChildren(
      steps.length > 3 ? stepChart(steps) : "", sortableTable(columns, steps, { firstRows: 5 }));
  }

  draw();
  const about = "A step lasts until the last device work that it launched has ended.";
  return section({ id: "steps", title: "Steps", about, tools: [compared && choosable && choice, legend()] },
    content, omitted(data.report.omitted.steps, "steps"));
}

function devicesSection() {
  const columns = [
    severalProcesses && textColumn("Rank", ({ process }) => processLabel(process)),
    textColumn("Device", "label"),
    timeColumn("Span", "span_ns"),
    ...breakdownColumns(data.devices),
  ].filter(Boolean);
  const about = "From a device's first work to its last. Overlap is time counted in two columns.";
  return data.devices.length > 0 &&
    section({ id: "devices", title: "Devices", about, tools: legend() },
      sortableTable(columns, data.devices),
      omitted(data.totals.devices.count - data.devices.length, "devices"));
}

function activitySection(group, title) {
  // Steps, ranges and operators have their own sections.
  const rows = data.activities.filter((row) =>
    row.group === group && !["user_annotation", "cpu_op"].includes(row.category));
  if (rows.length === 0) return null;
  const whole = data.report.group_total_ns[group];
  const share = (row) => html("div", { class: "share" },
    bar([[row.work ?? "compute", row.total_ns]], whole), show.percent(row.total_ns, whole));
  const columns = [
    nameColumn("Name"),
    rows.some((row) => row.category !== rows[0].category) && textColumn("Category", "category"),
    group !== "other" && { ...timeColumn("Share", "total_ns"), cell: share },
    countColumn("Count", "count"),
    timeColumn("Total", "total_ns"),
    timeColumn("Mean", "mean_ns"),
    timeColumn("Min", "min_ns"),
    timeColumn("Max", "max_ns"),
  ].filter(Boolean);
  const filter = filterBox();
  return section({ id: group, title, tools: filter },
    sortableTable(columns, rows, { sortedBy: "Total", filter }),
    omitted(data.report.omitted[group], "names"));
}

function ownersSection(id, title, about, sortedBy) {
  const rows = data[id];
  const modelled = rows.some((row) => row.modelled_gb_per_s != null);
  const rate = (value) => (value >= 999.5 ? show.count(Math.round(value)) : value.toPrecision(3));
  const columns = [
    nameColumn("Name"),
    id === "shapes" && nameColumn("Inputs", "shapes"),
    id === "shapes" && nameColumn("Types", "types"),
    countColumn("Count", "count"),
    id !== "shapes" && timeColumn("Host time", "host_ns"),
    id !== "shapes" && countColumn("Device records", "device_count"),
    timeColumn("Device time", "device_ns"),
    timeColumn("Self device time", "self_device_ns"),
    rows.some((row) => row.backward_device_ns > 0) && timeColumn("Backward", "backward_device_ns"),
    modelled && numberColumn("TFLOP/s*", "modelled_tflop_per_s", rate),
    modelled && numberColumn("GB/s*", "modelled_gb_per_s", rate),
  ].filter(Boolean);
  const filter = filterBox();
  return rows.length > 0 && section({ id, title, about, tools: filter },
    sortableTable(columns, rows, { sortedBy, filter }),
    modelled && html("p", { class: "note" }, "* Modelled from the shapes, not measured."),
    omitted(data.report.omitted[id], id));
}

const ownersAbout = (noun) =>
  `The device work that each ${noun} launched. Self leaves out the ${noun}s inside it.`;

function linesSection() {
  const columns = [
    nameColumn("Line"),
    countColumn("Device records", "device_count"),
    timeColumn("Device time", "device_ns"),
  ];
  const filter = filterBox();
  const about = "The device work that each line launched, with that of its backward pass.";
  return data.lines.length > 0 && section({ id: "lines", title: "Python lines", about, tools: filter },
    sortableTable(columns, data.lines, { sortedBy: "Device time", filter }),
    omitted(data.report.omitted.lines, "lines"));
}

function copyMatrix(copies) {
  const devices = [...new Set(copies.flatMap(({ from, to }) => [from, to]))].sort((a, b) => a - b);
  const most = largest(copies, ({ bytes }) => bytes);
  const cell = (from, to) => {
    const copy = copies.find((each) => each.from === from && each.to === to);
    if (!copy) return html("td");
    const heat = `--heat: ${15 + (most > 0 ? (55 * copy.bytes) / most : 0)}%`;
    const title = `${show.plural(copy.count, "copy", "copies")} in ${show.time(copy.total_ns)}`;
    return html("td", { style: heat, title }, show.bytes(copy.bytes),
      copy.gb_per_s != null && html("small", {}, show.rate(copy.gb_per_s)));
  };
  const row = (from) =>
    html("tr", {}, html("th", {}, `from ${from}`), devices.map((to) => cell(from, to)));
  const { process, backend } = copies[0];
  const owner = [severalProcesses && processLabel(process), backend].filter(Boolean).join(", ");
  return html("div", { class: "scroll" },
    html("h3", {}, `Device to device${owner ? `: ${owner}` : ""}`),
    html("table", { class: "matrix" },
      html("thead", {}, html("tr", {}, html("th"), devices.map((to) => html("th", {}, `to ${to}`)))),
      html("tbody", {}, devices.map(row))));
}

function copiesSection() {
  const columns = [
    textColumn("Direction", "direction"),
    countColumn("Count", "count"),
    numberColumn("Bytes", "bytes", show.bytes),
    timeColumn("Time", "total_ns"),
    numberColumn("Bandwidth", "gb_per_s", show.rate),
  ];
  const matrices = new Map();
  for (const copy of data.device_copies) {
    const key = `${copy.process} ${copy.backend}`;
    matrices.set(key, [...(matrices.get(key) ?? []), copy]);
  }
  return data.copies.length > 0 && section({ id: "copies", title: "Copies" },
    sortableTable(columns, data.copies),
    html("div", { class: "matrices" }, [...matrices.values()].map(copyMatrix)),
    omitted(data.report.omitted.device_copies, "pairs of devices"));
}

showPage(data.report.title, overview(), [
  findingsSection(),
  warningsSection(),
  utilisationSection(),
  countersSection(),
  idleSection(),
  ranksSection(),
  collectivesSection(),
  stepsSection(),
  timelineSection(),
  flameSection(),
  activitySection("kernel", "Kernels"),
  kernelCountersSection(),
  ...data.tables.map(pluginSection),
  devicesSection(),
  copiesSection(),
  ownersSection("ranges", "Ranges", ownersAbout("range"), "Device time"),
  ownersSection("operators", "Operators", ownersAbout("operator"), "Self device time"),
  ownersSection("shapes", "Shapes", "Operators by their inputs, the weightiest first."),
  linesSection(),
  activitySection("api", "API calls"),
  activitySection("other", "Other activity"),
], omitted(data.report.omitted.tables, "tables"));
