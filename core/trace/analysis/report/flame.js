// Device time by range, operator and kernel. A click on a box widens it to the whole.

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 0.001;

// Each frame follows its parent, and the larger of two siblings comes first.
function frameTree(frames) {
  const nodes = frames.map(([parent, kind, name, time]) => ({ parent, kind, name, time, children: [] }));
  nodes.forEach((node, index) => {
    node.parent = index > 0 ? nodes[node.parent] : null;
    node.depth = index > 0 ? node.parent.depth + 1 : 0;
    node.parent?.children.push(node);
  });
  return nodes[0];
}

function flameSection() {
  const root = frameTree(data.report.frames);
  if (!root?.children.some(({ kind }) => kind !== "kernel")) return null;
  const graph = html("div", { class: "flame", onpointerleave: showTooltip });

  function box(node, left, width) {
    const onpointermove = (event) => showTooltip(event, html("strong", {}, node.name),
      html("div", {}, `${show.time(node.time)}, ${show.percent(node.time, root.time)} of all`));
    const style = `left: ${100 * left}%; width: ${100 * width}%; top: ${node.depth * FRAME_HEIGHT}px`;
    return html("button", { class: node.kind, style, onpointermove, onclick: () => draw(node) },
      width > 0.02 && node.name.replace(/^autograd::engine::evaluate_function: /, ""));
  }

  function draw(focus) {
    const boxes = [];
    let deepest = 0;
    for (let above = focus.parent; above; above = above.parent) boxes.push(box(above, 0, 1));
    const place = (node, left) => {
      if (node.time / focus.time < NARROWEST_FRAME) return;
      boxes.push(box(node, left, node.time / focus.time));
      deepest = Math.max(deepest, node.depth);
      for (const child of node.children) {
        place(child, left);
        left += child.time / focus.time;
      }
    };
    place(focus, 0);
    graph.replaceChildren(...boxes);
    graph.style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
  }

  draw(root);
  const kinds = [["range", "Range"], ["operator", "Operator"], ["kernel", "Device work"]];
  const tools = html("div", { class: "legend" }, kinds.map(([key, title]) => swatch({ key, title })));
  const about = "Device time, by what launched it. Click a box to widen it, and the top one to go back.";
  return section({ id: "flame", title: "Flame graph", about, tools }, graph);
}
