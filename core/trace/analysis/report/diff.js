// The page of `tracebay diff`, fed by its JSON.

const signed = (ns) => `${ns < 0 ? "\u2212" : "+"}${show.time(Math.abs(ns))}`;
const relative = ({ before_ns: before, change_ns: change }) =>
  (before > 0 ? `${change < 0 ? "\u2212" : "+"}${show.percent(Math.abs(change), before)}` : "");

function overview() {
  const [usual, withSlow] = data.step;
  const run = (title, { name, steps, devices }, ns) => figure(title, show.time(ns),
    [name, steps != null && show.plural(steps, "steady step"), ...devices].filter(Boolean).join(", "));
  const verdict = (title, time) => figure(title, relative(time) || signed(time.change_ns),
    `${time.verdict === "same" ? "within" : `${time.verdict}, beyond`} the noise of ${show.time(time.noise_ns)}`,
    time.verdict);
  const slowMatter = withSlow && (withSlow.before_ns !== usual.before_ns || withSlow.after_ns !== usual.after_ns);
  return [
    html("h1", {}, `${data.before.name} \u2192 ${data.after.name}`),
    html("p", {}, data.before.steps == null ? "Totals of each run." : "Means for one step, after the warm-up."),
    html("div", { class: "figures" },
      run("Before", data.before, usual.before_ns),
      run("After", data.after, usual.after_ns),
      verdict("Change", usual),
      slowMatter && verdict("With slow steps", withSlow)),
  ];
}

function warningsSection() {
  const of = ({ name, notices }) => notices.map((notice) => `${name}: ${notice}`);
  const lines = [...data.notices, ...of(data.before), ...of(data.after)];
  return lines.length > 0 && section({ id: "warnings", title: "Warnings", style: "warning" },
    html("ul", {}, lines.map((line) => html("li", {}, line))));
}

// All bars have one scale, and start from the middle.
const widest = largest(data.lists.flatMap(({ key }) => data[key]), (row) => Math.abs(row.change_ns));

function changeBar({ change_ns: change, verdict }) {
  const width = widest > 0 ? (50 * Math.abs(change)) / widest : 0;
  const style = `width: ${width}%; margin-left: ${change < 0 ? 50 - width : 50}%`;
  return html("div", { class: "bar" }, html("span", { class: verdict, style }));
}

function changesSection({ key, title, count }) {
  const rows = data[key];
  const verdict = (row) => html("span", { class: row.verdict }, row.verdict);
  const columns = [
    nameColumn("Name"),
    timeColumn("Before", "before_ns"),
    timeColumn("After", "after_ns"),
    numberColumn("Change", "change_ns", signed),
    { title: "", style: "number", cell: relative },
    { title: "", style: "wide", cell: changeBar },
    timeColumn("Noise", "noise_ns"),
    { ...textColumn("Verdict", "verdict"), cell: verdict },
  ];
  const filter = rows.length > 8 ? filterBox() : undefined;
  return rows.length > 0 && section({ id: key, title, tools: filter },
    sortableTable(columns, rows, { filter, firstRows: 8 }),
    omitted(count - rows.length, "rows", "diff --format json"));
}

showPage(`${data.before.name} to ${data.after.name}`, overview(),
  [warningsSection(), ...data.lists.slice(1).map(changesSection)]);
