// The dialog's content for one pathway or gene.

const MAX_LISTED_NAMES = 12;

const getMemberColumns = ({ value_format }) => [
  { name: "role", header: "Role", value_format: "text", help: "In SourceSet’s analysis of the pathway" },
  {
    name: "effect",
    header: "Effect, given parents",
    value_format,
    help: "Its sign can differ from the fold change’s",
  },
  {
    name: "p_adjusted",
    header: "Adj. p, given parents",
    value_format: "p",
    help: "Adjusted within the pathway",
  },
];

// Create a table of pathway memberships, omitting columns without values.
function createMemberTable(contrast, noun, columns, rows, stem) {
  columns = [...columns, ...getMemberColumns(contrast)].filter(({ name }) =>
    rows.some((row) => !isMissing(row[name])),
  );
  const exportColumns = [`${columns[0].link_kind}_id`, ...columns.map(({ name }) => name)];
  return createTable({ noun, columns, rows, exportColumns, contrastId: contrast.id, stem });
}

const toMemberRow = ({ role, effect, p_adjusted }) => ({
  role: data.roles[role] ?? null,
  effect,
  p_adjusted,
});
const selectColumns = (columns, names) =>
  names.flatMap((name) => columns.filter((column) => column.name === name));

// Create a definition list of the values of `row`, except links and name lists.
function createValueList(row, columns) {
  const visibleColumns = columns.filter(
    ({ name, link_kind, value_format }) => !link_kind && value_format !== "names" && !isMissing(row[name]),
  );
  const createEntry = ({ header, help, name, value_format }) =>
    createHtml("div", { title: help }, [
      createHtml("dt", {}, [header]),
      createHtml("dd", {}, [formatValue(row[name], value_format)]),
    ]);
  return createHtml("dl", { class: "value-list" }, visibleColumns.map(createEntry));
}

// Create a paragraph of the first `MAX_LISTED_NAMES` of `names`, or nothing if there are none.
function createNameList(label, names) {
  if (isMissing(names)) return "";
  const remainder = names.length > MAX_LISTED_NAMES ? ` and ${names.length - MAX_LISTED_NAMES} more` : "";
  return createHtml("p", {}, [`${label}: ${names.slice(0, MAX_LISTED_NAMES).join(", ")}${remainder}.`]);
}

function createPanel(title, stem, content, controls = [], caption = "") {
  const container = createHtml("div", { class: "scroll-container" }, content);
  return createHtml("figure", {}, [
    createHtml("div", { class: "controls" }, [
      createHtml("h3", {}, [title]),
      ...controls,
      createSaveButtons(container, stem),
    ]),
    container,
    createHtml("figcaption", {}, [caption]),
  ]);
}

// Return the colour scales of a map. The first is the default.
function buildMapScales(contrast) {
  const effectScale = {
    low: -contrast.colour_limit,
    high: contrast.colour_limit,
    colours: data.palette.diverging,
    value_format: contrast.value_format,
  };
  return [
    {
      ...effectScale,
      title: contrast.effect_name,
      name: contrast.scale_name,
      getValue: (member) => member.gene.log_fc,
    },
    {
      low: 0,
      high: 6,
      colours: data.palette.sequential,
      value_format: "real",
      title: "evidence",
      name: "−log10 of the gene’s FDR",
      getValue: ({ gene }) => (gene.q_value === null ? null : -Math.log10(gene.q_value || Number.MIN_VALUE)),
    },
    {
      ...effectScale,
      title: "effect, given parents",
      name: "the change that its parents do not explain; not the fold change",
      getValue: (member) => member.effect ?? null,
    },
  ];
}

function createMapPanel(contrast, pathway, map, stem) {
  const members = new Map(pathway.members.map((member) => [member.gene.gene_id, member]));
  const scales = buildMapScales(contrast).filter((scale) =>
    [...members.values()].some((member) => scale.getValue(member) !== null),
  );
  if (!scales.length) return "";
  const scaleSelect = createHtml(
    "select",
    {},
    scales.map(({ title }) => createHtml("option", {}, [title])),
  );
  const keggAnchor = createHtml("a", { target: "_blank", rel: "noopener noreferrer" }, [
    "KEGG’s map in these colours (online)",
  ]);
  const caption = [
    map.has_coordinates
      ? "Each gene is drawn once, where the source first draws it."
      : "The source has no coordinates, so the layout is our own.",
    "“+2” counts the other genes of a box; point at it to list them and to trace its arcs. Long arcs are faint.",
    map.is_pruned ? "There are too many arcs to draw them all." : "",
  ];
  const controls = [createHtml("label", {}, ["Colour by ", scaleSelect]), map.is_kegg ? keggAnchor : ""];
  const figure = createPanel("Map", `${stem}.map`, [], controls, caption.join(" "));
  const renderMap = () => {
    const scale = scales[scaleSelect.selectedIndex];
    const genes = map.genes.map(([id, name]) => {
      const member = members.get(id);
      if (!member) return { id, label: name, value: null, role: "", rank: -1, deg: false };
      const value = scale.getValue(member);
      const rank = member.role;
      return { id, label: member.gene.label, value, rank, role: data.roles[rank] ?? "", deg: member.is_deg };
    });
    const nodes = buildNodes(map, genes);
    figure.querySelector(".scroll-container").replaceChildren(drawMap(map, nodes, scale, contrast.id));
    keggAnchor.href = buildKeggUrl(data.kegg_url, map, nodes, scale);
  };
  scaleSelect.addEventListener("change", renderMap);
  renderMap();
  return figure;
}

function buildPathwayView(contrast, id, map) {
  const pathway = contrast.pathways.get(id);
  if (!pathway) return [id, [createHtml("p", {}, ["This contrast has no such pathway."])]];
  const stem = `${id}.${contrast.id}`;
  const leadingGenes = (pathway.leading_gene_ids ?? []).map((geneId) => contrast.genes.get(geneId));
  const heatmapGenes = leadingGenes
    .slice(0, contrast.heatmap.max_genes)
    .filter((gene) => Object.hasOwn(contrast.heatmap.scores, gene.gene_id));
  const rows = pathway.members.map((member) => ({
    ...member.gene,
    ...toMemberRow(member),
    roleIndex: member.role,
  }));
  rows.sort((a, b) => a.p_value - b.p_value || b.roleIndex - a.roleIndex);
  const columns = selectColumns(contrast.views.genes.columns, ["label", "log_fc", "q_value"]);
  const { heatmap } = contrast;
  const heatmapDrawing = heatmapGenes.length ? drawHeatmap(contrast, heatmapGenes) : null;
  const drawings = [
    heatmapDrawing
      ? createPanel("Leading genes", `${stem}.heatmap`, [heatmapDrawing], [], heatmap.caption)
      : "",
    pathway.level_means
      ? createPanel("Across the levels", `${stem}.levels`, [drawTrend(contrast, pathway.level_means)])
      : "",
  ];
  return [
    `${pathway.title} (${id})`,
    [
      ...pathway.sentences.map((sentence) => createHtml("p", {}, [sentence])),
      createNameList("Leading genes", pathway.leading_genes),
      createNameList("SourceSet’s primary genes", pathway.sourceset_primary_genes),
      createNameList("Core genes", pathway.sourceset_core_genes),
      createValueList(pathway, contrast.views.pathways.columns),
      createHtml("div", { class: "panels" }, drawings),
      map ? createMapPanel(contrast, pathway, map, stem) : "",
      ...(rows.length
        ? [
            createHtml("h3", {}, ["Measured genes"]),
            createMemberTable(contrast, "genes", columns, rows, `${stem}.genes`),
          ]
        : []),
    ],
  ];
}

function buildRegulatorView(contrast, regulator) {
  const columns = contrast.views.regulators.columns;
  return [
    createHtml("h3", {}, ["As a regulator"]),
    createValueList(regulator, columns),
    createNameList("Leading targets", regulator.leading_targets),
  ];
}

function buildGeneView(contrast, id) {
  const gene = contrast.genes.get(id);
  const regulator = contrast.regulators.get(id);
  const regulatorView = regulator ? buildRegulatorView(contrast, regulator) : [];
  if (!gene && regulator) return [regulator.label, regulatorView];
  if (!gene) return [id, [createHtml("p", {}, ["This gene was not tested in this contrast."])]];
  const rows = gene.pathways.map((pathway) => ({
    ...pathway,
    ...toMemberRow(pathway.members.find((member) => member.gene === gene)),
  }));
  const columns = selectColumns(contrast.views.pathways.columns, ["title", "rank", "standing", "direction"]);
  const stem = `${gene.label}.${contrast.id}`;
  const isDrawn = Object.hasOwn(contrast.heatmap.scores, id);
  return [
    gene.label === id ? id : `${gene.label} (${id})`,
    [
      createValueList(gene, contrast.views.genes.columns),
      createNameList("IDs in the input", gene.input_ids),
      createNameList("Regulators that it explains", gene.regulators),
      ...regulatorView,
      isDrawn ? createPanel("Across the samples", `${stem}.heatmap`, [drawHeatmap(contrast, [gene])]) : "",
      createHtml("h3", {}, ["Its pathways"]),
      rows.length
        ? createMemberTable(contrast, "pathways", columns, rows, `${stem}.pathways`)
        : createHtml("p", {}, ["No ranked pathway holds it."]),
    ],
  ];
}
