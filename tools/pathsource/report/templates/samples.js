// A pathway across the samples: the heatmap of its leading genes, and its mean in each level.

const CELL_HEIGHT = 18;
const LEVEL_GAP = 5;
const MAX_LEGEND_LEVELS = 12; // above this, the legend has only the first and last level

// Draw the heatmap of `genes`. `heatmap` has `samples`, their `levels`, and 10 × z-scores by gene ID.
function drawHeatmap({ heatmap, value_format, effect_abbreviation, id: contrastId }, genes) {
  const scale = { low: -2, high: 2, colours: data.palette.diverging, name: "SD from the gene’s mean" };
  const cellWidth = Math.max(12, Math.min(34, Math.floor(640 / heatmap.samples.length)));
  const left = 20 + Math.max(...genes.map((gene) => measureTextWidth(truncateText(gene.label))));
  const levels = [...new Set(heatmap.levels)];
  const isGrouped = levels.length <= MAX_LEGEND_LEVELS;
  const gap = isGrouped ? LEVEL_GAP : 0;
  const xs = heatmap.levels.map((level, column) => left + cellWidth * column + gap * levels.indexOf(level));
  const top = 14;
  const right = xs.at(-1) + cellWidth;
  const bottom = top + CELL_HEIGHT * genes.length;
  const getLevelColour = (level) => heatmap.colours[heatmap.levels.indexOf(level)];

  const rows = genes.flatMap((gene, row) => {
    const y = top + CELL_HEIGHT * row;
    const middle = y + CELL_HEIGHT / 2;
    const cells = heatmap.scores[gene.gene_id].map((tenths, column) => {
      const fill = tenths === null ? data.palette.unobserved : interpolateColour(tenths / 10, scale);
      return createSvg("rect", { x: xs[column], y, width: cellWidth - 1, height: CELL_HEIGHT - 1, fill });
    });
    const name = createLabel(left - 6, middle, truncateText(gene.label), { class: "anchor-end" });
    return [
      createSvg("a", { href: buildFragment({ contrast: contrastId, gene: gene.gene_id }) }, [name]),
      ...cells,
      ...(gene.log_fc === null
        ? []
        : [createLabel(right + 8, middle, FORMATTERS[value_format](gene.log_fc))]),
    ];
  });
  const columns = heatmap.samples.flatMap((name, column) => [
    createSvg("rect", {
      x: xs[column],
      y: 2,
      width: cellWidth,
      height: 8,
      fill: getLevelColour(heatmap.levels[column]),
    }),
    createLabel(0, 0, truncateText(name), {
      class: "anchor-end",
      transform: `translate(${xs[column] + cellWidth / 2} ${bottom + 4}) rotate(-90)`,
    }),
  ]);
  const createSwatch = (name, fill) => [
    18 + measureTextWidth(truncateText(name)),
    [createSvg("rect", { y: -6, width: 12, height: 12, fill }), createLabel(18, 0, truncateText(name))],
  ];
  const hasMissing = genes.some((gene) => heatmap.scores[gene.gene_id].includes(null));
  const legend = [
    ...(isGrouped ? levels : [levels[0], levels.at(-1)]).map((level) =>
      createSwatch(level, getLevelColour(level)),
    ),
    buildScaleLegend(scale),
    ...(hasMissing ? [createSwatch("not observed", data.palette.unobserved)] : []),
  ];
  const heading =
    genes[0].log_fc === null ? [] : [createLabel(right + 8, 5, effect_abbreviation, { class: "bold" })];
  const height =
    bottom + 12 + Math.max(...heatmap.samples.map((name) => measureTextWidth(truncateText(name))));
  return createDrawing("heatmap", { width: right + 80, height }, legend, [...columns, ...rows, ...heading]);
}

function drawTrend({ levels, scale }, means) {
  const step = Math.max(56, ...levels.map((level) => measureTextWidth(truncateText(level, 24)) + 12));
  const maxMagnitude = Math.max(...means.map(Math.abs)) || 1;
  const points = means.map((mean, index) => [12 + step * (index + 0.5), 95 - (70 * mean) / maxMagnitude]);
  const width = 24 + step * levels.length;
  const marks = points.flatMap(([x, y], index) => [
    createSvg("circle", { class: "marker", cx: x, cy: y, r: 4 }),
    createLabel(x, 186, truncateText(levels[index], 24), { class: "anchor-middle" }),
    createLabel(x, 202, FORMATTERS.real(means[index]), { class: "anchor-middle bold" }),
  ]);
  const caption = `Mean of its genes (${scale}), about their overall mean`;
  return createDrawing(
    "trend",
    { width, height: 214 },
    [[measureTextWidth(caption), [createLabel(0, 0, caption)]]],
    [
      createSvg("path", { class: "zero-line", d: `M12,95H${width - 12}` }),
      createSvg("polyline", { class: "series", points: points.join(" ") }),
      ...marks,
    ],
  );
}
