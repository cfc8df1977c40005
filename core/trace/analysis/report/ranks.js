// The ranks side by side, and their collectives.

// Each box is painted in one of a few shades, so that a thousand ranks need only a few paths.
function heatMap() {
  const { columns, labels, ranks_in_row: ranksInRow } = data.report.heat_map;
  if (columns.length === 0) return null;
  const cellAt = (column, row) => columns[column].cells.slice(2 * row, 2 * row + 2);
  const cells = columns.flatMap((_, x) => labels.map((_, y) => [x, y, ...cellAt(x, y)]))
    .filter(([, , , excess]) => excess != null);
  const top = Math.min(500, Math.max(100, largest(cells, ([, , , excess]) => excess)));
  const shades = Array.from({ length: 11 }, () => []);
  for (const [x, y, , excess] of cells) {
    shades[Math.round(10 * Math.min(Math.max(excess, 0) / top, 1))].push(`M${x} ${y}h1v1h-1z`);
  }
  const paint = (shade) => `color-mix(in srgb, var(--slower) ${shade ** 2}%, var(--idle))`;
  const percent = (excess) => `${excess < 0 ? "" : "+"}${(excess / 10).toFixed(1)}%`;

  const onpointermove = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const row = Math.floor(((event.clientY - box.top) / box.height) * labels.length);
    const column = slotUnder(event, columns.length);
    const [process, excess] = cellAt(column, row);
    if (excess == null) return showTooltip(event);
    const { first, last } = columns[column];
    showTooltip(event,
      html("strong", {}, first === last ? `Step ${first}` : `Steps ${first} to ${last}`),
      html("div", {}, html("span", {}, processLabel(process)), percent(excess)));
  };
  const map = svg("svg", {
    class: "chart heat", role: "img", "aria-label": "Ranks against steps",
    height: labels.length * Math.max(4, Math.min(22, Math.floor(400 / labels.length))),
    viewBox: `0 0 ${columns.length} ${labels.length}`, preserveAspectRatio: "none",
    "shape-rendering": "crispEdges", onpointermove, onpointerleave: showTooltip,
  }, shades.map((boxes, shade) => svg("path", { style: `fill: ${paint(shade)}`, d: boxes.join("") })));

  // Stragglers are named at the side, and other labels keep out of their way.
  const marks = [];
  const mark = (row, text) => {
    const at = 1 - (row + 0.5) / labels.length;
    if (marks.every(([other]) => Math.abs(other - at) > 0.03)) marks.push([at, text]);
  };
  data.processes.forEach(({ straggler, label }, index) =>
    straggler && mark(Math.floor(index / ranksInRow), html("b", { class: "slowest" }, label)));
  labels.forEach((label, row) => row % Math.ceil(labels.length / 16) === 0 && mark(row, label));
  const steps = ticks(columns.length - 1, 16).map((at) => [(at + 0.5) / columns.length, columns[at].first]);
  const key = [0, 5, 10].map((shade) => html("span", {},
    html("span", { class: "swatch", style: `background: ${paint(shade)}` }), percent((top * shade) / 10)));
  return [
    html("div", { class: "plot ranked" }, axis("up", marks), map, html("span"), axis("across", steps)),
    html("div", { class: "legend" }, key, html("span", {},
      "Time at work in each step, without waits for other ranks, against the median rank." +
      (ranksInRow > 1 ? ` A row has the slowest of ${ranksInRow} ranks.` : ""))),
  ];
}

function ranksSection() {
  if (!severalProcesses) return null;
  const any = (key) => data.processes.some((process) => process[key]);
  const most = largest(data.processes, (process) => process.slowest_in_steps);
  const slowest = (count) =>
    html("span", { class: count === most && count > 0 ? "slowest" : "" }, show.plural(count, "step"));
  const label = (row) => (row.straggler ? html("b", { class: "slowest" }, row.label, ", straggler") : row.label);
  const columns = [
    { ...textColumn("Rank", "label"), cell: label },
    any("host") && textColumn("Host", "host"),
    any("steps") && timeColumn("Mean step", "mean_step_ns"),
    any("steps") && numberColumn("Slowest in", "slowest_in_steps", slowest),
    any("wait_ns") && timeColumn("Waited", "wait_ns"),
    any("clock_offset_ns") && timeColumn("Clock ahead", "clock_offset_ns"),
    ...breakdownColumns(data.processes),
  ].filter(Boolean);
  return section({ id: "ranks", title: "Ranks" },
    heatMap(),
    html("div", { class: "heading" }, html("p", {}, "Each rank's devices, added up."), legend()),
    sortableTable(columns, [...data.processes].sort((a, b) => b.straggler - a.straggler)),
    omitted(data.report.omitted.processes, "ranks"));
}

function collectivesSection() {
  const columns = [
    textColumn("Name", "name"),
    countColumn("Ranks", "ranks"),
    numberColumn("Size", "size", show.bytes),
    countColumn("Count", "count"),
    severalProcesses && countColumn("Matched", "matched"),
    timeColumn("Total", "total_ns"),
    severalProcesses && timeColumn("Waiting", "wait_ns"),
    severalProcesses && numberColumn("Bus bandwidth", "bus_gb_per_s", show.rate),
  ].filter(Boolean);
  const about = "Times are added up over the ranks. Bandwidth leaves out the waiting.";
  return data.collectives.length > 0 && section({ id: "collectives", title: "Collectives", about },
    sortableTable(columns, data.collectives, { sortedBy: "Total" }),
    omitted(data.report.omitted.collectives, "collectives"));
}
