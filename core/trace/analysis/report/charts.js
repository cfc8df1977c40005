// Charts of where a device's time went.

const WORK = [
  { key: "compute", title: "Compute" },
  { key: "communication", title: "Communication" },
  { key: "copy", title: "Copy" },
  { key: "memset", title: "Memset" },
];
const PARTS = [...WORK, { key: "idle", title: "Idle" }];

// Overlapping work counts once, as the first of WORK, so the parts add up to the span.
const partsOf = (time) =>
  PARTS.map(({ key }) => time.exposed[`${key}_ns`] ?? time[`${key}_ns`]);

const swatch = (part) => html("span", {}, html("span", { class: `swatch ${part.key}` }), part.title);
const legend = () => html("div", { class: "legend" }, PARTS.map(swatch));

function bar(parts, whole) {
  const piece = ([key, size]) =>
    html("span", { class: key, style: `width: ${whole > 0 ? (100 * size) / whole : 0}%` });
  return html("div", { class: "bar" }, parts.map(piece));
}

const breakdownBar = (time, whole) =>
  bar(partsOf(time).map((size, index) => [PARTS[index].key, size]), whole);

function slotUnder(event, slots) {
  const box = event.currentTarget.getBoundingClientRect();
  const slot = Math.floor(((event.clientX - box.left) / box.width) * slots);
  return Math.max(0, Math.min(slots - 1, slot));
}

// `describe` gives a title and a text for each of PARTS, for the slot under the pointer.
function tooltipEvents(slots, describe) {
  const onpointermove = (event) => {
    const content = describe(slotUnder(event, slots));
    if (!content) return showTooltip(event);
    const line = (part, index) => html("div", {}, swatch(part), content.texts[index]);
    showTooltip(event, html("strong", {}, content.title), ...PARTS.map(line));
  };
  return { onpointermove, onpointerleave: showTooltip };
}

// One path for each part. `columns[i][p]` is the size of part p in column i, out of `top`.
function stackedPaths(columns, top, gap) {
  const floors = columns.map(() => 100);
  return PARTS.map((part, index) => {
    const boxes = columns.map((column, x) => {
      const height = (100 * (column[index] ?? 0)) / top;
      if (!(height > 0)) return "";
      floors[x] -= height;
      return `M${x + gap / 2} ${floors[x]}h${1 - gap}v${height}h${gap - 1}z`;
    });
    return svg("path", { class: part.key, d: boxes.join("") });
  });
}

function chart({ slots, height, label, describe }, ...shapes) {
  const attributes = { class: "chart", height, role: "img", "aria-label": label };
  const geometry = { viewBox: `0 0 ${slots} 100`, preserveAspectRatio: "none" };
  return svg("svg", { ...attributes, ...geometry, ...tooltipEvents(slots, describe) }, shapes);
}

function tickStep(length, wanted) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, length / wanted)));
  return power * [1, 2, 5, 10].find((factor) => length / (power * factor) <= wanted);
}

// Round values from 0 up to `end`.
function ticks(end, wanted) {
  const step = tickStep(end, wanted);
  return Array.from({ length: Math.floor(end / step) + 1 }, (_, index) => index * step);
}

// In the seconds that --from takes, with enough digits to tell moments `step` ns apart.
const moment = (ns, step) =>
  `${(ns / 1e9).toFixed(Math.max(0, 9 - Math.floor(Math.log10(step))))} s`;

const tickText = (ns) => show.time(ns).replace(/\.0+ |(\.\d)0 /, "$1 ");

// `marks` are pairs of a fraction of the axis and a text.
function axis(direction, marks) {
  const side = direction === "across" ? "left" : "bottom";
  const mark = ([at, text]) => html("span", { style: `${side}: ${100 * at}%` }, text);
  return html("div", { class: `axis ${direction}` }, marks.map(mark));
}

function timeAxis(firstNs, length, wanted) {
  const step = tickStep(length, wanted);
  const first = Math.ceil(firstNs / step) * step;
  const marks = Array.from({ length: Math.floor((firstNs + length - first) / step) + 1 },
    (_, index) => first + index * step);
  return axis("across", marks.map((ns) => [(ns - firstNs) / length, moment(ns, step)]));
}

// `shares` holds, for each bin in turn, the percentage of each of WORK.
function utilisationChart(shares, firstNs, binNs, height, label) {
  const bins = Array.from({ length: shares.length / WORK.length }, (_, bin) =>
    shares.slice(bin * WORK.length, (bin + 1) * WORK.length));
  // Outside its span a device is not idle, but blank, as in the figures.
  const busy = bins.map((bin) => sum(bin, Number));
  const first = busy.findIndex(Boolean);
  const last = busy.findLastIndex(Boolean);
  for (let bin = Math.max(first, 0); bin <= last; bin += 1) bins[bin].push(100 - busy[bin]);
  const describe = (bin) => bin >= first && bin <= last && {
    title: [bin, bin + 1].map((edge) => moment(firstNs + edge * binNs, binNs)).join(" to "),
    texts: bins[bin].map((share) => `${share}%`),
  };
  return chart({ slots: bins.length, height, label, describe }, stackedPaths(bins, 100, 0));
}

// `steps` are {step, label, time}.
function stepChart(steps) {
  const slots = Math.max(steps.length, 10);
  const top = Math.max(1, largest(steps, ({ time }) => time.span_ns));
  const describe = (slot) => {
    if (slot >= steps.length) return null;
    const { step, label, time } = steps[slot];
    const title = `Step ${step}${label ? `, ${label}` : ""}: ${show.time(time.span_ns)}`;
    return { title, texts: partsOf(time).map(show.time) };
  };
  const levels = ticks(top, 5).map((ns) => [ns / top, tickText(ns)]);
  const grid = levels.map(([at]) =>
    svg("line", { x1: 0, x2: slots, y1: 100 - 100 * at, y2: 100 - 100 * at }));
  const columns = stackedPaths(steps.map(({ time }) => partsOf(time)), top, slots > 200 ? 0 : 0.25);
  const numbers = ticks(steps.length - 1, 16).map((at) => [(at + 0.5) / slots, steps[at].step]);
  return html("div", { class: "plot" },
    axis("up", levels),
    chart({ slots, height: 150, label: "Time of each step", describe }, grid, columns),
    html("span"),
    axis("across", numbers));
}
