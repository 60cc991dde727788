// DOM construction, URL fragments, number formatting and colour scales.

// Append children and set attributes. Strings become text nodes, and are never parsed as HTML.
function populateElement(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children) node.append(child);
  return node;
}

const createHtml = (tag, attributes = {}, children = []) =>
  populateElement(document.createElement(tag), attributes, children);
const createSvg = (tag, attributes = {}, children = []) =>
  populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function createButton(text, onClick) {
  const element = createHtml("button", { type: "button" }, [text]);
  element.addEventListener("click", onClick);
  return element;
}

const buildFragment = (parameters) => `#${new URLSearchParams(parameters)}`;

// The formats of report/formatting.py, which formats the cells of the static tables.
const MISSING = "–";
const formatSigned = (value, decimals = 2) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(decimals);
const countDecimals = (size) => (size > 0 && size < 0.1 ? Math.min(8, 1 - Math.floor(Math.log10(size))) : 2);
const FORMATTERS = {
  text: String,
  names: (names) =>
    names.slice(0, 3).join(", ") +
    (names.length > 3 ? `\u00a0+${(names.length - 3).toLocaleString("en")}` : ""),
  rank: String,
  count: String,
  real: (value) => value.toFixed(2).replace("-", "−"),
  signed: formatSigned,
  slope: (value) => formatSigned(value, countDecimals(Math.abs(value))),
  p: (p) => (p < 0.001 ? p.toExponential(1) : p.toFixed(p < 0.01 ? 4 : p < 0.1 ? 3 : 2)),
};
const isMissing = (value) => value == null || value.length === 0 || Number.isNaN(value);
const formatValue = (value, value_format) => (isMissing(value) ? MISSING : FORMATTERS[value_format](value));

// Return the colour of `value` on the scale { low, high, colours }, whose colours are evenly spaced.
function interpolateColour(value, { low, high, colours }) {
  const position = Math.max(0, Math.min(1, (value - low) / (high - low))) * (colours.length - 1);
  const step = Math.min(Math.floor(position), colours.length - 2);
  const interpolateChannel = (offset) => {
    const [from, to] = colours.slice(step).map((colour) => parseInt(colour.slice(offset, offset + 2), 16));
    return Math.round(from + (position - step) * (to - from))
      .toString(16)
      .padStart(2, "0");
  };
  return `#${interpolateChannel(1)}${interpolateChannel(3)}${interpolateChannel(5)}`;
}

const measuringContext = document.createElement("canvas").getContext("2d");
measuringContext.font = "bold 11px Arial, Helvetica, sans-serif";
const measureTextWidth = (text) => measuringContext.measureText(text).width;
const truncateText = (text, maxLength = 40) =>
  text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;
const createLabel = (x, y, text, attributes = {}) => createSvg("text", { x, y, ...attributes }, [text]);

// Return the one-line legend of a colour scale with a `name`, as [width, elements].
function buildScaleLegend(scale) {
  const [low, high] = [scale.low, scale.high].map((limit) => String(limit).replace("-", "−"));
  const left = measureTextWidth(low) + 5;
  const steps = Array.from({ length: 11 }, (_, step) => {
    const fill = interpolateColour(scale.low + ((scale.high - scale.low) * step) / 10, scale);
    return createSvg("rect", { x: left + 8 * step, y: -6, width: 8.5, height: 12, fill });
  });
  const caption = `${scale.low < 0 ? "+" : ""}${high}  ${scale.name}`;
  return [
    left + 94 + measureTextWidth(caption),
    [createLabel(0, 0, low), ...steps, createLabel(left + 94, 0, caption)],
  ];
}

// Create an SVG of `children` below a wrapping legend, whose entries are [width, elements].
function createDrawing(kind, { left = 0, top = 0, width, height }, legend, children) {
  width = Math.ceil(Math.max(width, ...legend.map(([entryWidth]) => entryWidth + 24)));
  let x = 12;
  let y = 14;
  const entries = legend.map(([entryWidth, elements]) => {
    if (x + entryWidth > width - 12) [x, y] = [12, y + 20];
    const entry = createSvg("g", { class: "legend-entry", transform: `translate(${x} ${y})` }, elements);
    x += entryWidth + 18;
    return entry;
  });
  const attributes = {
    class: `drawing ${kind}`,
    viewBox: `0 0 ${width} ${Math.ceil(height + y + 14)}`,
    style: `--width: ${width}px`,
  };
  return createSvg("svg", attributes, [
    ...entries,
    createSvg("g", { class: "plot-area", transform: `translate(${-left} ${y + 14 - top})` }, children),
  ]);
}
