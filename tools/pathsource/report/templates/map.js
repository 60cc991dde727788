// Pathway maps. A gene is { id, label, value, role, rank, deg }; `value` is null if unmeasured.

const MIN_ZOOM = 0.9;
const MAX_ZOOM = 1.3; // scales the coordinates, not the boxes
const BOX_HEIGHT = 16;
const BOX_GAP = 4;
const INHIBITION_MARGIN = 7; // between an inhibition bar's centre and its target's box
const MAX_BOXES_PER_NODE = 3;
const LONG_ARC_LENGTH = 330; // longer arcs are drawn translucent
const MAX_KEGG_GENES = 200; // keeps the link within the length that servers accept

function compareImportance(a, b) {
  const getMagnitude = (gene) => (gene.value === null ? -1 : Math.abs(gene.value));
  return b.rank - a.rank || b.deg - a.deg || getMagnitude(b) - getMagnitude(a);
}

// Build the map's nodes. A node displays its primary genes, or its top gene, and a count of the others.
function buildNodes(map, genes) {
  const getRange = (axis) =>
    Math.max(...map.points.map((point) => point[axis])) - Math.min(...map.points.map((point) => point[axis]));
  const fittedZoom = Math.min((Math.min(innerWidth, 1400) - 220) / getRange(0), 1000 / getRange(1));
  const zoom = map.has_coordinates ? Math.max(MIN_ZOOM, Math.min(MAX_ZOOM, fittedZoom)) : 1;
  const nodes = map.points.map(([x, y]) => ({ x: x * zoom, y: y * zoom, genes: [] }));
  genes.forEach((gene, index) => nodes[map.node_indices[index]].genes.push(gene));
  for (const node of nodes) {
    node.genes.sort(compareImportance);
    const primary = node.genes.filter((gene) => gene.role === "primary" || gene.role === "core");
    node.visibleGenes = node.genes.slice(0, Math.max(1, Math.min(MAX_BOXES_PER_NODE, primary.length)));
    const hiddenCount = node.genes.length - node.visibleGenes.length;
    node.labels = node.visibleGenes.map((gene) => truncateText(gene.label));
    if (hiddenCount) node.labels[node.labels.length - 1] += ` +${hiddenCount}`;
    node.width = Math.max(40, ...node.labels.map((text) => measureTextWidth(text) + 8));
    node.height = BOX_HEIGHT * node.visibleGenes.length;
  }
  return nodes;
}

// Move each node that overlaps an earlier one along a spiral to the nearest free position.
function resolveOverlaps(nodes) {
  const placed = [];
  for (const node of nodes) {
    const { x, y } = node;
    const isOverlapping = (other) =>
      2 * Math.abs(other.x - node.x) < other.width + node.width + 2 * BOX_GAP &&
      2 * Math.abs(other.y - node.y) < other.height + node.height + BOX_GAP;
    for (let step = 1; placed.some(isOverlapping); step++) {
      const radius = 2 * Math.sqrt(step) + step / 50;
      node.x = x + radius * Math.cos(2.4 * step);
      node.y = y + radius * Math.sin(2.4 * step);
    }
    placed.push(node);
  }
}

function createArc(from, to, sign) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const [dx, dy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const getBorderDistance = (node, margin) =>
    Math.min((node.width / 2 + margin) / Math.abs(dx), (node.height / 2 + margin) / Math.abs(dy));
  const formatPoint = (distance, offset) =>
    `${from.x + distance * dx - offset * dy},${from.y + distance * dy + offset * dx}`;
  const start = getBorderDistance(from, 2);
  const end = Math.max(start, length - getBorderDistance(to, sign < 0 ? INHIBITION_MARGIN : 2));
  const head =
    sign < 0
      ? `M${formatPoint(end, -4)}L${formatPoint(end, 4)}`
      : `M${formatPoint(end - 6, -3)}L${formatPoint(end, 0)}L${formatPoint(end - 6, 3)}`;
  const attributes = {
    class: `arc${sign < 0 ? " inhibition" : ""}${length > LONG_ARC_LENGTH ? " long-arc" : ""}`,
    d: `M${formatPoint(start, 0)}L${formatPoint(end, 0)}${head}`,
  };
  return createSvg("path", sign ? attributes : { ...attributes, "stroke-dasharray": "3 2" });
}

function createNodeElement(node, scale, contrastId) {
  const describeGene = ({ label, value, deg, rank, role }) =>
    `${label}: ${value === null ? "no value" : FORMATTERS[scale.value_format](value)}${deg ? ", DEG" : ""}${rank > 0 ? `, ${role}` : ""}`;
  const boxes = node.visibleGenes.map((gene, row) => {
    const [x, y] = [node.x - node.width / 2, node.y - node.height / 2 + row * BOX_HEIGHT];
    const kind = `gene ${gene.value === null ? "unmeasured" : gene.role}${gene.deg ? " deg" : ""}`;
    const fill = interpolateColour(gene.value ?? 0, scale);
    return createSvg("a", { href: buildFragment({ contrast: contrastId, gene: gene.id }), tabindex: -1 }, [
      createSvg("g", { class: kind }, [
        createSvg("rect", { x, y, width: node.width, height: BOX_HEIGHT, fill }),
        createLabel(node.x, y + BOX_HEIGHT / 2, node.labels[row], { class: "anchor-middle" }),
      ]),
    ]);
  });
  return createSvg("g", {}, [
    createSvg("title", {}, [node.genes.slice(0, 30).map(describeGene).join("\n")]),
    ...boxes.reverse(),
  ]);
}

function buildMapLegend(genes, scale) {
  const createTextEntry = (text, attributes) => [
    measureTextWidth(text),
    [createLabel(0, 0, text, attributes)],
  ];
  const createSwatch = (kind, name) => {
    const box = createSvg("rect", { y: -6, width: 22, height: 12, fill: "white" });
    return [
      30 + measureTextWidth(name),
      [createSvg("g", { class: `gene ${kind}` }, [box]), createLabel(30, 0, name)],
    ];
  };
  const roles = ["core", "primary", "secondary"].filter((role) => genes.some((gene) => gene.role === role));
  return [
    buildScaleLegend(scale),
    ...roles.map((role) => createSwatch(role, role)),
    ...(genes.some((gene) => gene.value === null) ? [createSwatch("unmeasured", "not measured")] : []),
    ...(genes.some((gene) => gene.deg)
      ? [createTextEntry("Bold: differs, given its parents", { class: "bold" })]
      : []),
    createTextEntry("→ activates, ⊣ inhibits (red), dashed: no sign"),
  ];
}

function drawMap(map, nodes, scale, contrastId) {
  resolveOverlaps(nodes);
  const arcs = map.arcs.map(([from, to, sign]) => createArc(nodes[from], nodes[to], sign));
  const boxes = nodes.map((node, index) => {
    const element = createNodeElement(node, scale, contrastId);
    const highlightArcs = (isHighlighted) =>
      map.arcs.forEach(([from, to], arc) =>
        arcs[arc].classList.toggle("highlighted", isHighlighted && (from === index || to === index)),
      );
    element.addEventListener("pointerenter", () => highlightArcs(true));
    element.addEventListener("pointerleave", () => highlightArcs(false));
    return element;
  });
  const getExtent = (axis, size) => {
    const low = Math.min(...nodes.map((node) => node[axis] - node[size] / 2)) - 12;
    return [low, Math.max(...nodes.map((node) => node[axis] + node[size] / 2)) + 12 - low];
  };
  const [[left, width], [top, height]] = [getExtent("x", "width"), getExtent("y", "height")];
  const legend = buildMapLegend(
    nodes.flatMap((node) => node.visibleGenes),
    scale,
  );
  return createDrawing("map", { left, top, width, height }, legend, [...arcs, ...boxes]);
}

function buildKeggUrl(baseUrl, map, nodes, scale) {
  const genes = nodes
    .map((node) => node.visibleGenes[0])
    .filter((gene) => gene.value !== null)
    .sort(compareImportance);
  const getOutlineColour = (gene) => (gene.role === "primary" || gene.role === "core" ? "#6a00d4" : "black");
  const lines = genes
    .slice(0, MAX_KEGG_GENES)
    .map((gene) => `${gene.id} ${interpolateColour(gene.value, scale)},${getOutlineColour(gene)}`);
  return `${baseUrl}?${new URLSearchParams({ map: map.id, multi_query: lines.join("\n") })}`;
}
