// Decoding of the data that report/html/script_data.py serialises.

const decodeBase64 = (base64) => {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
};

async function decompressJson(base64) {
  const stream = new Blob([decodeBase64(base64)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

// Decode a column to an array. float32 values are rounded to 7 significant digits.
function decodeColumn(column) {
  if (Array.isArray(column)) return column;
  const planes = decodeBase64(column.bytes);
  const bytes = new Uint8Array(planes.length);
  const count = planes.length / column.size;
  for (let index = 0; index < bytes.length; index++)
    bytes[index] = planes[(index % column.size) * count + Math.floor(index / column.size)];
  const numbers = new (column.size === 4 ? Float32Array : Float64Array)(bytes.buffer);
  const roundToPrecision = (value) =>
    column.size === 4 && !Number.isInteger(value) ? Number(value.toPrecision(7)) : value;
  return Array.from(numbers, (value) => (Number.isNaN(value) ? null : roundToPrecision(value)));
}

const decodeColumns = (table) =>
  Object.fromEntries(Object.entries(table).map(([name, column]) => [name, decodeColumn(column)]));

function getRow(columns, index) {
  const row = {};
  for (const name in columns) row[name] = columns[name][index];
  return row;
}

function decodeRows(table) {
  const columns = decodeColumns(table);
  return (Object.values(columns)[0] ?? []).map((_, index) => getRow(columns, index));
}

// Decode a contrast. Each pathway's `members` are its measured genes and their results.
async function decodeContrast(encoded) {
  const contrast = await decompressJson(encoded);
  const [pathways, genes, regulators] = ["pathways", "genes", "regulators"].map((name) =>
    decodeRows(contrast[name]),
  );
  for (const gene of [...genes, ...regulators]) gene.label = gene.symbol ?? gene.gene_id;
  const memberColumns = decodeColumns(contrast.members);
  for (const pathway of pathways) {
    pathway.geneIndices = memberColumns.gene.slice(pathway.start, pathway.stop);
    const getMembers = () =>
      pathway.geneIndices.map((geneIndex, offset) => ({
        ...getRow(memberColumns, pathway.start + offset),
        gene: genes[geneIndex],
      }));
    Object.defineProperty(pathway, "members", { get: getMembers });
  }
  for (const gene of genes) gene.pathways = [];
  for (const pathway of pathways)
    for (const index of pathway.geneIndices) genes[index].pathways.push(pathway);
  for (const gene of genes)
    gene.pathway_ids = gene.pathways.slice(0, contrast.max_gene_pathways).map(({ pathway_id }) => pathway_id);
  return {
    ...contrast,
    pathways: new Map(pathways.map((pathway) => [pathway.pathway_id, pathway])),
    genes: new Map(genes.map((gene) => [gene.gene_id, gene])),
    regulators: new Map(regulators.map((regulator) => [regulator.gene_id, regulator])),
  };
}

// Return the row of a gene or, for a complex or another factor that is no gene, that of the regulator.
const findGene = (contrast, id) => contrast.genes.get(id) ?? contrast.regulators.get(id);
