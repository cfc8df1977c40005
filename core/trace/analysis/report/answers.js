// What to fix first, and why devices were idle.

const CAUSES = [
  ["input", "Input"], ["gc", "GC"], ["tracer", "Tracer"], ["call", "Call"],
  ["host", "Host"], ["launch", "Launch"], ["unknown", "Unknown"],
].map(([cause, title]) => ({ cause, title, key: `cause-${cause}` }));

function mainCause({ idle, idle_ns: total }) {
  const most = largest(Object.values(idle), Number);
  return total > 0 ? CAUSES.find(({ cause }) => idle[`${cause}_ns`] === most).cause : "";
}

function busyFigure() {
  const { busy_ns: busy, span_ns: span } = data.totals.devices;
  const total = (key) => sum(data.steady_state, (state) => state[key]);
  return total("warm_up_ns") > 0
    ? figure("Busy after the warm-up", show.percent(total("busy_ns"), total("span_ns")),
      `${show.percent(busy, span)} with it`)
    : figure("Devices busy", show.percent(busy, span), `${show.time(span - busy)} idle`);
}

function findingsSection() {
  const item = ({ title, process, at_stake_ns: stake, out_of_ns: whole, evidence, caveat, advice }) =>
    html("div", { class: "finding" },
      html("div", {}, html("strong", {}, show.percent(stake, whole)), show.time(stake)),
      html("div", {},
        html("h3", {}, title, severalProcesses && ` (${processLabel(process)})`),
        html("p", {}, evidence),
        caveat && html("p", { class: "note" }, caveat),
        html("p", {}, html("b", {}, "Try: "), advice)));
  const about = data.findings.length > 0
    ? "The time at stake in the steady state, the most first."
    : "No known cause of lost time stands out in the steady state.";
  return data.devices.length + data.findings.length > 0 &&
    section({ id: "findings", title: "Findings", about }, data.findings.map(item));
}

function causesTable(causes) {
  const devices = new Map();
  for (const { process, label, cause, total_ns: time } of data.idle) {
    const key = `${process} ${label}`;
    const row = devices.get(key) ?? { process, label, total: 0 };
    devices.set(key, { ...row, [cause]: (row[cause] ?? 0) + time, total: row.total + time });
  }
  const rows = [...devices.values()];
  const longest = largest(rows, ({ total }) => total);
  const stack = (row) => bar(causes.map(({ cause, key }) => [key, row[cause] ?? 0]), longest);
  const columns = [
    severalProcesses && textColumn("Rank", ({ process }) => processLabel(process)),
    textColumn("Device", "label"),
    timeColumn("Idle", "total"),
    { title: "", style: "wide", cell: stack },
    ...causes.map(({ cause, title }) => timeColumn(title, cause)),
  ];
  return sortableTable(columns.filter(Boolean), rows, { firstRows: 8 });
}

function gapsTable() {
  const hostIn = (gap) => [gap.range, gap.operator, gap.call].filter(Boolean).join(" > ");
  const step = (gap) => `${gap.step ?? ""}${gap.warm_up ? " warm-up" : ""}`;
  const columns = [
    timeColumn("Length", "total_ns"),
    numberColumn("At", "since_ns", (ns) => moment(ns, 1000)),
    data.gaps.some(step) && textColumn("Step", step),
    severalProcesses && textColumn("Rank", ({ process }) => processLabel(process)),
    data.devices.length > data.processes.length && countColumn("Device", "device"),
    textColumn("Cause", "cause"),
    nameColumn("The host was in", hostIn),
    data.gaps.some(({ line }) => line) && nameColumn("Near line", "line"),
  ];
  return sortableTable(columns.filter(Boolean), data.gaps, { firstRows: 5 });
}

function idleSection() {
  if (data.gaps.length === 0) return null;
  const causes = CAUSES.filter(({ cause }) => data.idle.some((row) => row.cause === cause));
  const about = "Launch is the time from a launch to its work. The other causes say what the " +
    "launching thread did before that.";
  const tools = html("div", { class: "legend" }, causes.map(swatch));
  return section({ id: "idle", title: "Idle time", about, tools },
    causesTable(causes), html("h3", {}, "Longest gaps"), gapsTable());
}
