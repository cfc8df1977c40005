// The median and the slowest step, with a row for each thread and stream.

const SLICE_KINDS = ["compute", "communication", "copy", "memset", "range", "operator", "call"];
const LEVEL_HEIGHT = 17;
const ROW_MARGIN = 6;
const MOST_LEVELS = 12;
const MOST_ROWS = 40;
const SHORTEST_VIEW_NS = 200;

// Gives each slice the level below those that it lies in, and each row its place.
function layOut({ rows, names }) {
  let top = 0;
  const shown = rows.length > MOST_ROWS ? [...rows.slice(0, MOST_ROWS / 2), ...rows.slice(-MOST_ROWS / 2)] : rows;
  return shown.map(({ name, slices: packed }) => {
    const slices = packed
      .map(([start, length, label, kind]) => ({ start, end: start + length, name: names[label], kind }))
      .sort((a, b) => a.start - b.start || b.end - a.end || a.kind - b.kind);
    const ends = [];
    for (const slice of slices) {
      while (ends.length > 0 && ends.at(-1) <= slice.start) ends.pop();
      slice.level = Math.min(ends.length, MOST_LEVELS - 1);
      ends.push(slice.end);
    }
    const height = (largest(slices, ({ level }) => level) + 1) * LEVEL_HEIGHT + ROW_MARGIN;
    top += height;
    return { name, slices, top: top - height, height };
  });
}

function paint(canvas, rows, { from, to }) {
  const width = canvas.clientWidth;
  canvas.width = width * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);
  const [colours, onBox] = [SLICE_KINDS.map(colour), colour("on-box")];
  const x = (ns) => Math.max(0, Math.min(width, ((ns - from) / (to - from)) * width));
  for (const { slices, top, height } of rows) {
    pen.fillStyle = colour("line");
    pen.fillRect(0, top + height - ROW_MARGIN / 2, width, 1);
    for (const { start, end, name, kind, level } of slices) {
      if (end < from || start > to) continue;
      const [left, length, y] = [x(start), x(end) - x(start), top + level * LEVEL_HEIGHT];
      pen.fillStyle = colours[kind];
      pen.fillRect(left, y, Math.max(0.4, length > 4 ? length - 1 : length), LEVEL_HEIGHT - 1);
      if (length < 28) continue;
      pen.save();
      pen.beginPath();
      pen.rect(left, y, length - 3, LEVEL_HEIGHT);
      pen.clip();
      pen.fillStyle = kind < WORK.length ? "#fff" : onBox;
      pen.fillText(name, left + 3, y + 12);
      pen.restore();
    }
  }
}

function stepTimeline(picture) {
  const rows = layOut(picture);
  const whole = Math.max(1, picture.length_ns);
  const view = { from: 0, to: whole };
  const times = html("div");
  const fraction = (event) => event.offsetX / canvas.clientWidth;

  // Scales by `factor` around a fraction of the width, and moves by `shift` widths.
  function move(factor, around = 0.5, shift = 0) {
    const old = view.to - view.from;
    const length = Math.min(whole, Math.max(SHORTEST_VIEW_NS, old * factor));
    view.from = Math.max(0, Math.min(whole - length, view.from + (old - length) * around + old * shift));
    view.to = view.from + length;
    paint(canvas, rows, view);
    const step = tickStep(length, 8);
    const first = Math.ceil(view.from / step) * step;
    const marks = ticks(length, 8).map((ns) => first + ns).filter((ns) => ns <= view.to);
    const text = (ns) => `${(ns / 1e6).toFixed(Math.max(0, 6 - Math.floor(Math.log10(step))))} ms`;
    times.replaceChildren(axis("across", marks.map((ns) => [(ns - view.from) / length, text(ns)])));
  }

  function onpointermove(event) {
    if (event.buttons === 1) return move(1, 0, -event.movementX / canvas.clientWidth);
    const row = rows.findLast(({ top }) => top <= event.offsetY);
    const level = Math.floor((event.offsetY - row?.top) / LEVEL_HEIGHT);
    const at = view.from + fraction(event) * (view.to - view.from);
    const near = (view.to - view.from) / canvas.clientWidth;
    const slice = row?.slices.findLast((each) =>
      each.level === level && each.start - near <= at && at <= each.end + near);
    if (!slice) return showTooltip(event);
    showTooltip(event, html("strong", {}, slice.name), html("div", {},
      `${show.time(slice.end - slice.start)}, at ${moment(picture.since_ns + slice.start, 1000)}`));
  }

  function onwheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    move(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 100), fraction(event));
  }

  const canvas = html("canvas", {
    style: `height: ${sum(rows, ({ height }) => height)}px`, role: "img",
    "aria-label": `Timeline of step ${picture.step}`, onpointermove, onwheel,
    onpointerleave: showTooltip, ondblclick: (event) => move(0.25, fraction(event)),
  });
  new ResizeObserver(() => move(1)).observe(canvas);
  const button = (text, label, factor) =>
    html("button", { class: "more", "aria-label": label, onclick: () => move(factor) }, text);
  const title = `The ${picture.role} step, ${picture.step}` +
    `${severalProcesses ? ` of ${processLabel(picture.process)}` : ""}: ${show.time(picture.step_ns)}`;
  const label = ({ name, height }) => html("div", { style: `height: ${height}px`, title: name }, name);
  const lacks = [
    picture.omitted > 0 && `the ${show.plural(picture.omitted, "shortest slice")}`,
    picture.rows.length > rows.length && show.plural(picture.rows.length - rows.length, "row"),
  ].filter(Boolean);
  return html("div", { class: picture.role === "median" ? "median-step" : "slowest-step" },
    html("div", { class: "heading" }, html("h3", { style: "margin-right: auto" }, title),
      html("div", { class: "tools" },
        button("+", "Zoom in", 0.5), button("\u2212", "Zoom out", 2), button("All", "Show all", Infinity))),
    html("div", { class: "timeline" },
      html("div", { class: "labels" }, rows.map(label)), canvas, html("span"), times),
    lacks.length > 0 && html("p", { class: "note" },
      `Left out: ${lacks.join(" and ")}. "tracebay export --steps ${picture.step}" has them.`));
}

function timelineSection() {
  const { pictures } = data.report;
  const about = "Double-click, or scroll with Ctrl held, to zoom. Drag to move.";
  const kinds = [["range", "Range"], ["operator", "Operator"], ["call", "Call"]];
  const tools = html("div", { class: "legend" },
    kinds.map(([key, title]) => swatch({ key, title })), WORK.map(swatch));
  return pictures.length > 0 &&
    section({ id: "timeline", title: "Timeline", about, tools }, pictures.map(stepTimeline));
}
