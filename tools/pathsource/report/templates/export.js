// Export of tables as TSV, and of drawings as SVG or PNG.

const PNG_SCALE = 3;

function downloadBlob(blob, stem, extension) {
  const name = `${stem.replace(/[^\p{L}\p{N}_.]+/gu, "-").slice(0, 120)}.${extension}`;
  const link = createHtml("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// Format a TSV cell. As in the TSV output files, an apostrophe prefix disables spreadsheet formulas.
function formatTsvCell(value) {
  if (value == null || typeof value === "number") return value ?? "";
  if (Array.isArray(value) && value.every((item) => typeof item !== "string")) {
    return value.map((item) => (item == null ? "" : Number(item.toPrecision(6)))).join(",");
  }
  const text = String(value).replace(/^(?= *[=+\-@\t\r])/, "'");
  return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function saveTable(names, rows, stem) {
  const lines = [names, ...rows.map((row) => names.map((name) => row[name]))];
  const text = lines.map((cells) => `${cells.map(formatTsvCell).join("\t")}\n`).join("");
  downloadBlob(new Blob([text], { type: "text/tab-separated-values" }), stem, "tsv");
}

// Serialise `element` as a standalone SVG with size, style and a white background, without links.
function serialiseSvg(element) {
  const copy = element.cloneNode(true);
  const [width, height] = ["width", "height"].map((dimension) =>
    Math.ceil(element.viewBox.baseVal[dimension]),
  );
  populateElement(copy, { width, height }, []).removeAttribute("style");
  for (const link of copy.querySelectorAll("a")) link.replaceWith(createSvg("g", {}, [...link.childNodes]));
  if (copy.matches(".drawing")) {
    const style = createSvg("style", {}, [document.getElementById("drawing-style").textContent]);
    copy.prepend(style, createSvg("rect", { width, height, fill: "white" }));
  }
  return new XMLSerializer().serializeToString(copy).replace(/[\0-\b\v\f\x0e-\x1f]/g, "");
}

async function savePng(element, stem) {
  const image = createHtml("img", { src: `data:image/svg+xml,${encodeURIComponent(serialiseSvg(element))}` });
  await image.decode();
  const scale = Math.min(PNG_SCALE, 4096 / Math.sqrt(image.width * image.height)); // mobile limit
  const canvas = createHtml("canvas", { width: scale * image.width, height: scale * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => downloadBlob(blob, stem, "png"));
}

// Create buttons that export the drawing that `container` holds at the time of the click.
function createSaveButtons(container, stem) {
  const getDrawing = () => container.querySelector("svg");
  return createHtml("span", { class: "export-buttons" }, [
    createButton("Save SVG", () =>
      downloadBlob(new Blob([serialiseSvg(getDrawing())], { type: "image/svg+xml" }), stem, "svg"),
    ),
    createButton("Save PNG", () => savePng(getDrawing(), stem)),
  ]);
}

function addSaveButtons(figure, stem) {
  figure.querySelector(".controls").append(createSaveButtons(figure, stem));
}
