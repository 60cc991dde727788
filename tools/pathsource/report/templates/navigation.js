// The URL fragment selects the view: `#contrast=ID`, with `&pathway=ID`, `&gene=ID` or `&section=NAME`.
// Controls only change the fragment. A history entry's state is { dialogDepth }: the number of entries back
// to the page under the dialog. An entry without a state is new.

const data = JSON.parse(document.getElementById("data").textContent);
const dialog = document.getElementById("detail-dialog");
const contrastSelect = document.getElementById("contrast-select");
const dialogContrastSelect = document.getElementById("dialog-contrast-select");
const contrastAlert = document.getElementById("unknown-contrast");
const articles = [...document.querySelectorAll("article")];
const pageTitle = document.title;
const loadedContrasts = new Map();
const maps = decompressJson(data.maps);
let pageIndex; // of the contrast whose article is visible
let dialogDepth = 0;
let isClosingDialog = false;

// Return the fragment's parameters. An unknown contrast selects the first one, and nothing in it.
function parseLocation() {
  const parameters = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const { contrast = data.contrasts[0].id } = parameters;
  const index = data.contrasts.findIndex(({ id }) => id === contrast);
  if (index < 0) return { index: 0, contrast: data.contrasts[0].id, unknownContrast: contrast };
  return { ...parameters, index, contrast, hasDialog: Boolean(parameters.pathway || parameters.gene) };
}

// Add the contrast ID and a tooltip to each link of `figure`, and add its export buttons.
function initialiseFigure(figure, contrast) {
  for (const link of figure.querySelectorAll("svg a")) {
    const [[kind, id]] = new URLSearchParams(link.href.baseVal.slice(1));
    const name = { pathway: contrast.pathways.get(id)?.title, gene: findGene(contrast, id)?.label }[kind];
    link.prepend(createSvg("title", {}, [name ?? id]));
    for (const attribute of [...link.attributes]) link.removeAttributeNode(attribute);
    if (name)
      populateElement(link, { href: buildFragment({ contrast: contrast.id, [kind]: id }), tabindex: -1 }, []);
  }
  addSaveButtons(figure, `${figure.dataset.name}.${contrast.id}`);
}

async function loadContrast(index) {
  const { encoded, details, heading } = data.contrasts[index];
  const article = articles[index];
  const contrast = { ...(await decodeContrast(encoded)), heading };
  // `details` is rendered from details.html, which escapes user text.
  if (details) article.querySelector(".details").innerHTML = await decompressJson(details);
  for (const [noun, { columns, export_columns: exportColumns }] of Object.entries(contrast.views)) {
    const table = createTable({
      noun,
      columns,
      rows: [...contrast[noun].values()],
      exportColumns,
      contrastId: contrast.id,
      stem: `${noun}.${contrast.id}`,
    });
    article.querySelector(`[data-section="${noun}"] .table-view`).replaceWith(table);
  }
  for (const figure of article.querySelectorAll("figure")) initialiseFigure(figure, contrast);
  for (const link of article.querySelectorAll("nav a"))
    link.href = buildFragment({ contrast: contrast.id, section: link.dataset.to });
  return contrast;
}

async function loadMap(id) {
  const { gene_ids, labels, drawings } = await maps;
  const map = drawings.find((drawing) => drawing.id === id);
  return map && { ...map, genes: map.genes.map((geneIndex) => [gene_ids[geneIndex], labels[geneIndex]]) };
}

function showArticle(index) {
  pageIndex = index;
  articles.forEach((article, articleIndex) => (article.hidden = articleIndex !== index));
  if (!contrastSelect) return;
  contrastSelect.selectedIndex = index;
  const href = buildFragment({ contrast: data.contrasts[index].id, section: "contrasts" });
  document.getElementById("comparison-link").href = href;
}

function showDialog(index, heading, [title, content]) {
  document.title = `${title}: ${heading}`;
  document.getElementById("dialog-title").textContent = title;
  document.getElementById("dialog-contrast").textContent = heading;
  document.getElementById("dialog-body").replaceChildren(...content);
  if (dialogContrastSelect) dialogContrastSelect.selectedIndex = index;
  if (!dialog.open) dialog.showModal();
  dialog
    .querySelector(".plot-area .core, .plot-area .primary")
    ?.scrollIntoView({ block: "nearest", inline: "center" });
  dialog.scrollTop = 0;
}

// Render the fragment. A dialog leaves the page under it unchanged.
async function renderLocation({ scrollsToSection }) {
  const hash = location.hash;
  const { index, pathway, gene, section, hasDialog, unknownContrast } = parseLocation();
  contrastAlert.hidden = unknownContrast === undefined;
  contrastAlert.querySelector("q").textContent = unknownContrast ?? "";
  if (!hasDialog || pageIndex === undefined) showArticle(index);
  if (!loadedContrasts.has(index)) loadedContrasts.set(index, loadContrast(index));
  const [contrast, map] = await Promise.all([loadedContrasts.get(index), pathway && loadMap(pathway)]);
  if (hash !== location.hash) return; // superseded by a later call

  if (hasDialog) {
    const view = pathway ? buildPathwayView(contrast, pathway, map) : buildGeneView(contrast, gene);
    return showDialog(index, contrast.heading, view);
  }
  document.title = contrastSelect ? contrast.heading : pageTitle;
  dialog.close();
  if (!contrastAlert.hidden) contrastAlert.scrollIntoView({ block: "nearest" });
  if (!scrollsToSection) return;
  [...document.querySelectorAll("article:not([hidden]) [data-section], main > [data-section]")]
    .find((element) => element.dataset.section === section)
    ?.scrollIntoView();
}

// On Back and Forward, the browser restores the scroll position.
function handleNavigation() {
  const isNewEntry = history.state === null;
  if (isNewEntry) history.replaceState({ dialogDepth: parseLocation().hasDialog ? dialogDepth + 1 : 0 }, "");
  dialogDepth = history.state.dialogDepth;
  if (isClosingDialog && parseLocation().hasDialog)
    history.replaceState(history.state, "", buildFragment({ contrast: data.contrasts[pageIndex].id }));
  isClosingDialog = false;
  renderLocation({ scrollsToSection: isNewEntry });
}

// Return to the entry under the dialog, or replace the entry of a page that was loaded with a dialog.
function handleDialogClose() {
  if (dialog.open || !parseLocation().hasDialog) return;
  isClosingDialog = true;
  if (dialogDepth) history.go(-dialogDepth);
  else handleNavigation();
}

async function renderContrastTable() {
  const { columns, export_columns: exportColumns, table } = await decompressJson(data.contrast_table);
  const contrastTable = createTable({
    noun: "pathways",
    columns,
    exportColumns,
    rows: decodeRows(table),
    stem: "contrasts",
  });
  document.querySelector('[data-section="contrasts"] .table-view').replaceWith(contrastTable);
}

if (history.state === null) history.replaceState({ dialogDepth }, "");
dialogDepth = history.state.dialogDepth;
renderLocation({ scrollsToSection: true });
document.documentElement.classList.remove("loading");
addEventListener("popstate", handleNavigation);
addEventListener("pageshow", ({ persisted }) => persisted && renderLocation({ scrollsToSection: false }));
addEventListener("click", (event) => {
  if (event.target.closest("a")?.getAttribute("href") !== location.hash) return;
  event.preventDefault(); // the link leads to the current entry
  renderLocation({ scrollsToSection: true });
});
dialog.addEventListener("close", handleDialogClose);
dialog.addEventListener("click", ({ target, clientX, clientY }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  if (target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom))
    dialog.close();
});
for (const figure of document.querySelectorAll("main > section figure"))
  addSaveButtons(figure, figure.dataset.name);
if (contrastSelect) {
  contrastSelect.parentElement.hidden = false;
  contrastSelect.addEventListener("change", () => {
    location.hash = buildFragment({ contrast: data.contrasts[contrastSelect.selectedIndex].id });
  });
  dialogContrastSelect.addEventListener("change", () => {
    const { pathway, gene } = parseLocation();
    const contrast = data.contrasts[dialogContrastSelect.selectedIndex].id;
    location.hash = buildFragment(pathway ? { contrast, pathway } : { contrast, gene });
  });
  renderContrastTable();
}
