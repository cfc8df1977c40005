// Elements, number formats and tables. Text from the trace only ever becomes a text node.

const data = JSON.parse(document.getElementById("data").textContent);

function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== undefined) node.setAttribute(key, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const largest = (items, value) => items.reduce((most, item) => Math.max(most, value(item)), 0);

function scaled(value, units) {
  let unit = 0;
  while (Math.abs(value) >= 999.5 && unit < units.length - 1) {
    value /= 1000;
    unit += 1;
  }
  const whole = unit === 0 || Math.abs(value) >= 99.95;
  return `${whole ? Math.round(value) : value.toPrecision(3)} ${units[unit]}`;
}

const show = {
  time: (ns) => (ns === 0 ? "0" : scaled(ns, ["ns", "\u00b5s", "ms", "s"])),
  bytes: (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB"]),
  rate: (gbPerSecond) => scaled(gbPerSecond * 1e9, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]),
  count: (count) => count.toLocaleString("en-US"),
  percent: (part, whole) => `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`,
  plural: (count, one, many = `${one}s`) => `${show.count(count)} ${count === 1 ? one : many}`,
};

// A column has a title, a `value` to sort by, and optionally a `cell` that draws it.
const getter = (key) => (typeof key === "function" ? key : (row) => row[key]);
const textColumn = (title, key) => ({ title, value: getter(key) });
const nameColumn = (title, key = "name") => ({ ...textColumn(title, key), style: "name" });

function numberColumn(title, key, format) {
  const value = getter(key);
  const cell = (row) => (value(row) == null ? "\u2013" : format(value(row)));
  return { title, value, cell, style: "number" };
}

const timeColumn = (title, key) => numberColumn(title, key, show.time);
const countColumn = (title, key) => numberColumn(title, key, show.count);

function compare(a, b) {
  if (a == null || b == null) return (a != null) - (b != null);
  if (typeof a === "number" && typeof b === "number") return a - b;
  return String(a).localeCompare(String(b), "en", { numeric: true });
}

function tableCell(column, row) {
  if (column.style !== "name") {
    return html("td", { class: column.style }, (column.cell ?? column.value)(row));
  }
  const full = column.value(row) ?? "";
  const short = (full === row.name && row.short_name) || full;
  const onclick = ({ currentTarget: cell }) => {
    cell.textContent = cell.classList.toggle("open") ? full : short;
  };
  return html("td", { class: "name", title: full, onclick }, short);
}

// Sorts by a click on a title. `filter` is an input whose text the first column must contain.
function sortableTable(columns, rows, { sortedBy, filter, firstRows = 12 } = {}) {
  let order = { column: columns.find((column) => column.title === sortedBy), descending: true };
  let limit = firstRows;
  const body = html("tbody");
  const more = html("button", { class: "more", onclick: () => draw((limit = Infinity)) });
  const titles = columns.map((column) => {
    const onclick = () => {
      const descending = order.column === column ? !order.descending : column.style === "number";
      order = { column, descending };
      draw();
    };
    const title = column.value ? html("button", { onclick }, column.title) : column.title;
    return html("th", { class: column.style, scope: "col" }, title);
  });

  function draw() {
    const wanted = filter?.value.toLowerCase() ?? "";
    const shown = rows.filter((row) =>
      String(columns[0].value(row)).toLowerCase().includes(wanted));
    const { column, descending } = order;
    if (column) {
      shown.sort((a, b) => (descending ? -1 : 1) * compare(column.value(a), column.value(b)));
    }
    titles.forEach((title, index) => {
      if (columns[index] !== column) title.removeAttribute("aria-sort");
      else title.setAttribute("aria-sort", descending ? "descending" : "ascending");
    });
    const line = (row) => html("tr", {}, columns.map((each) => tableCell(each, row)));
    body.replaceChildren(...shown.slice(0, limit).map(line));
    more.hidden = shown.length <= limit;
    more.textContent = `Show all ${show.count(shown.length)}`;
  }

  filter?.addEventListener("input", draw);
  draw();
  const table = html("table", {}, html("thead", {}, html("tr", {}, titles)), body);
  return html("div", {}, html("div", { class: "scroll" }, table), more);
}

const filterBox = () => html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter" });

const figure = (title, value, detail, style = "") =>
  html("div", { class: `figure ${style}` }, title, html("strong", {}, value),
    html("small", {}, detail));

function section({ id, title, about, tools, style }, ...content) {
  const heading = html("div", { class: "heading" }, html("h2", {}, title), tools);
  return html("section", { id, class: style }, heading, about && html("p", {}, about), content);
}

function omitted(count, what, command = "summary") {
  const text = `Left out to keep this page small: ${show.count(count ?? 0)} more ${what}.`;
  return count > 0 && html("p", { class: "note" }, `${text} "tracebay ${command}" has them.`);
}

// Beside the pointer. Without content it goes away.
function showTooltip(event, ...content) {
  const tooltip = document.getElementById("tooltip");
  tooltip.hidden = content.length === 0;
  tooltip.replaceChildren(...content);
  const place = (at, size, room) =>
    `${Math.max(0, at + size + 24 < room ? at + 14 : at - size - 14)}px`;
  tooltip.style.left = place(event.clientX, tooltip.offsetWidth, innerWidth);
  tooltip.style.top = place(event.clientY, tooltip.offsetHeight, innerHeight);
}

function showPage(title, top, candidates, footer) {
  const sections = candidates.filter(Boolean);
  document.title = `${title} - Tracebay`;
  fill(document.querySelector("main"), {}, [top, sections, footer]);
  fill(document.querySelector("nav"), {}, sections.map((each) =>
    html("a", { href: `#${each.id}` }, each.querySelector("h2").textContent.split(",")[0])));
}
