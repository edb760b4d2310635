// Draws the flame graph from the tree in #data. Names only ever become text nodes.
const svg = document.documentElement;
/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const frames = byId("frames");
const detail = byId("detail");
/** @type {FlameData} */
const data = JSON.parse(byId("data").textContent ?? "");
const HINT = "Click a frame to zoom in, and one above it to zoom out. Esc resets, / searches.";

function readNodes() {
  /** @type {FlameNode[]} */
  const nodes = [];
  /** @type {FlameNode[]} */
  const path = [];
  for (let at = 0; at < data.nodes.length; at += 5) {
    const [depth, label, marks, weight, samples] = data.nodes.slice(at, at + 5);
    const parent = path[depth - 1];
    const node = { depth, label, marks: data.marks[marks], weight, samples, parent, children: [] };
    parent?.children.push(node);
    path[depth] = node;
    nodes.push(node);
  }
  return nodes;
}

const nodes = readNodes();
let zoomed = nodes[0];
/** @type {boolean[]} */
let matches = []; // by label

/** @type {(parent: Element, tag: string, attributes: object, namespace?: string | null) => HTMLElement} */
function add(parent, tag, attributes, namespace = svg.namespaceURI) {
  const element = parent.appendChild(document.createElementNS(namespace, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return /** @type {HTMLElement} */ (element);
}

/** @param {number} weight */
const percent = (weight) => `${(data.whole ? (100 * weight) / data.whole : 0).toFixed(2)}%`;

/** @param {FlameNode} node */
function amountText(node) {
  return `${(node.samples / data.scale).toLocaleString("en-US")} samples, ${percent(node.weight)}`;
}

/** @param {FlameNode} node */
function nameText(node) {
  return `${data.labels[node.label][0]} ${node.marks}`.trimEnd();
}

// A short name keeps its end, which is the function's own; any other keeps both ends.
/** @type {(name: string, cells: number) => string} */
function fit(name, cells) {
  const characters = [...name];
  if (characters.length <= cells) return name;
  const front = /[<(]/.test(name) || !name.includes("::") ? cells >> 1 : 0;
  return [...characters.slice(0, front), "…", ...characters.slice(front + 1 - cells)].join("");
}

/** @type {(node: FlameNode, x: number, width: number) => void} */
function drawBox(node, x, width) {
  const [name, origin, place] = data.labels[node.label];
  const y = TOP + node.depth * ROW;
  const box = add(frames, "g", { class: matches[node.label] ? "match" : origin });
  box.classList.toggle("caller", node.depth < zoomed.depth);
  box.classList.toggle("inferred", node.marks.includes("inferred"));
  add(box, "title", {}).textContent = `${nameText(node)} (${amountText(node)})`;
  add(box, "rect", { x, y, width, height: ROW - 1 });
  const cells = Math.floor((width - 2 * PADDING) / CHARACTER);
  if (cells >= 3) add(box, "text", { x: x + PADDING, y: y + ROW - 5 }).textContent = fit(name, cells);
  box.onclick = () => zoom(node);
  box.onmouseenter = () => (detail.textContent = `${amountText(node)}  ${nameText(node)}  ${place}`);
}

function draw() {
  const width = svg.getBoundingClientRect().width - 2 * MARGIN;
  const pixels = width / Math.max(zoomed.weight, 1);
  frames.replaceChildren();
  for (let caller = zoomed.parent; caller; caller = caller.parent) drawBox(caller, MARGIN, width);
  /** @type {[FlameNode, number, number][]} */
  const queue = [[zoomed, MARGIN, width]];
  for (let [node, x, boxWidth] of queue) {
    drawBox(node, x, boxWidth);
    for (const child of node.children) {
      if (child.weight * pixels < NARROWEST_BOX) break;
      queue.push([child, x, child.weight * pixels]);
      x += child.weight * pixels;
    }
  }
  svg.setAttribute("height", `${TOP + (queue[queue.length - 1][0].depth + 1) * ROW + MARGIN}`);
  searchBox.setAttribute("x", `${width + MARGIN - Number(searchBox.getAttribute("width"))}`);
  matched.setAttribute("x", `${width + MARGIN}`);
}

/** @param {FlameNode} node */
function zoom(node) {
  zoomed = node;
  draw();
}

// A pattern that is no regular expression is looked for as it stands.
/** @type {(pattern: string) => (name: string) => boolean} */
function matcher(pattern) {
  try {
    const expression = new RegExp(pattern, pattern === pattern.toLowerCase() ? "i" : "");
    return (name) => expression.test(name);
  } catch {
    return (name) => name.includes(pattern);
  }
}

// A match below another one is not counted again.
/** @param {string} pattern */
function search(pattern) {
  const isMatch = matcher(pattern);
  matches = data.labels.map(([name], label) => pattern !== "" && label > 0 && isMatch(name));
  let weight = 0;
  let outermost = Infinity;
  for (const node of nodes) {
    if (node.depth > outermost) continue;
    outermost = matches[node.label] ? node.depth : Infinity;
    weight += matches[node.label] ? node.weight : 0;
  }
  matched.textContent = pattern ? `matched: ${percent(weight)}` : "";
  draw();
}

const matched = add(svg, "text", { id: "matched", y: 44 });
const searchBox = add(svg, "foreignObject", { y: 6, width: 260, height: 24 });
const XHTML = "http://www.w3.org/1999/xhtml";
const input = /** @type {HTMLInputElement} */ (
  add(searchBox, "input", { id: "search", placeholder: "search" }, XHTML)
);
input.oninput = () => search(input.value);
frames.onmouseleave = () => (detail.textContent = HINT);
addEventListener("resize", draw);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    input.value = "";
    zoomed = nodes[0];
    search("");
  } else if (event.key === "/" && document.activeElement !== input) {
    event.preventDefault();
    input.focus();
  }
});
detail.textContent = HINT;
svg.setAttribute("width", "100%");
draw();
