// Sortable, searchable and exportable tables, with the columns of report/html/page_tables.py.

const INITIAL_ROW_COUNT = 15;
const collator = new Intl.Collator("en", { numeric: true });
const TEXT_FORMATS = new Set(["text", "names"]);

function createCell(row, column, contrastId) {
  const text = formatValue(
    row[column.display_column ?? column.name],
    column.display_column ? "text" : column.value_format,
  );
  if (!column.link_kind || text === MISSING) return createHtml("td", { class: column.value_format }, [text]);
  const id = row[`${column.link_kind}_id`];
  const href = buildFragment({
    contrast: column.contrast ?? row.contrast ?? contrastId,
    [column.link_kind]: id,
  });
  const idSuffix = column.value_format === "text" && text !== id ? [" ", createHtml("small", {}, [id])] : [];
  return createHtml("td", { class: column.value_format }, [createHtml("a", { href }, [text]), ...idSuffix]);
}

// Sort `rows` by one column, with missing values last in either direction.
function sortRows(rows, { name, value_format }, ascending) {
  const compare = TEXT_FORMATS.has(value_format) ? collator.compare : (a, b) => a - b;
  const [missing, present] = [true, false].map((expectMissing) =>
    rows.filter((row) => isMissing(row[name]) === expectMissing),
  );
  return [...present.sort((a, b) => (ascending ? 1 : -1) * compare(a[name], b[name])), ...missing];
}

// Return the rows that contain every token of `query`, in their order or with the exact matches first.
function filterRows(rows, query, getSearchTerms, listsExactMatchesFirst) {
  const tokens = query.split(/\s+/);
  const exactMatches = [];
  const otherMatches = [];
  for (const row of rows) {
    const names = getSearchTerms(row);
    if (!tokens.every((token) => names.some((name) => name.includes(token)))) continue;
    (listsExactMatchesFirst && names.includes(query) ? exactMatches : otherMatches).push(row);
  }
  return exactMatches.concat(otherMatches);
}

// Create a table. The TSV export has the columns `exportColumns` and all rows, whatever the filter.
function createTable({ noun, columns, rows, exportColumns, contrastId, stem }) {
  const search = createHtml("input", {
    type: "search",
    placeholder: `Search ${noun}`,
    "aria-label": `Search ${noun}`,
  });
  const body = createHtml("tbody");
  const count = createHtml("output");
  const searchColumns = [
    ...columns.filter(({ value_format }) => TEXT_FORMATS.has(value_format)).map(({ name }) => name),
    "pathway_id",
    "gene_id",
    "input_ids",
  ];
  const getSearchTerms = (row) =>
    searchColumns.flatMap((name) => row[name] ?? []).map((name) => name.toLowerCase());
  let sortedRows = rows;
  let limit = INITIAL_ROW_COUNT;

  function renderRows() {
    const query = search.value.trim().toLowerCase();
    const isUnsorted = sortedRows === rows;
    const matches = query ? filterRows(sortedRows, query, getSearchTerms, isUnsorted) : sortedRows;
    const createCells = (row) => columns.map((column) => createCell(row, column, contrastId));
    body.replaceChildren(...matches.slice(0, limit).map((row) => createHtml("tr", {}, createCells(row))));
    const visibleCount = body.rows.length.toLocaleString("en");
    const matchCount = matches.length.toLocaleString("en");
    count.textContent = `${visibleCount} of ${matchCount} ${query ? "matching " : ""}${noun}`;
    moreButton.hidden = matches.length <= limit;
  }

  function sortByColumn(column, header) {
    const previousOrder = header.getAttribute("aria-sort");
    const ascending = previousOrder
      ? previousOrder === "descending"
      : ["text", "names", "p", "rank"].includes(column.value_format);
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    sortedRows = sortRows(rows, column, ascending);
    renderRows();
  }

  const headers = columns.map((column) => {
    const header = createHtml("th", { scope: "col", class: column.value_format, title: column.help });
    return populateElement(header, {}, [createButton(column.header, () => sortByColumn(column, header))]);
  });
  const moreButton = createButton("Show more", () => {
    limit *= 4;
    renderRows();
  });
  const saveButton = createButton("Save TSV", () => saveTable(exportColumns, rows, stem));
  search.addEventListener("input", renderRows);
  renderRows();
  return createHtml("div", { class: "table-view" }, [
    createHtml("div", { class: "controls" }, [
      search,
      createHtml("span", { class: "export-buttons" }, [saveButton]),
    ]),
    createHtml("div", { class: "scroll-container" }, [
      createHtml("table", {}, [createHtml("thead", {}, [createHtml("tr", {}, headers)]), body]),
    ]),
    createHtml("p", { class: "row-count" }, [count, " ", moreButton]),
  ]);
}
