// Tables, paged and sorted by DataTables, and their download.

const PAGE_ROWS = 15;
const natural = new Intl.Collator("en", { numeric: true });
const CALL_CLASSES = new Set(["shortened", "lengthened", "up", "down"]);

async function drawTable(box) {
  const [table] = await Promise.all([unpackTable(box.querySelector("script")), loadDataTables()]);
  const everyRow = [...Array(table.length).keys()];
  const search = searchFilter(table);
  const others = table.filters.map((filter) => (filter.keeps ? limitFilter : menuFilter)(filter, table.values));
  const controls = make("div", { className: "controls" }, ...[search, ...others].map((filter) => filter.element));
  const element = make("table", { className: table.together ? "together" : "" });
  const isWorthSearching = table.length > PAGE_ROWS || !table.inWords;
  box.replaceChildren(box.querySelector("script"), ...(isWorthSearching ? [controls, search.message] : []), element);

  const grid = $(element).DataTable(gridOptions(table, everyRow));
  Object.assign(element.closest(".dt-layout-cell"), { tabIndex: 0 }).classList.add("scroll");
  controls.oninput = () => {
    const rows = [search, ...others].reduce((left, filter) => filter.narrow(left), everyRow);
    const shown = table.together ? wholeGroups(rows, table.values[table.together]) : rows;
    grid.clear();
    grid.rows.add(shown.map((row) => ({ row }))).draw();
  };
  const onclick = () => {
    const rows = grid.rows({ order: "current" }).data().toArray();
    download(
      `${table.name}.csv`,
      "text/csv",
      csvText(
        table.values,
        rows.map(({ row }) => row),
      ),
    );
  };
  box.append(make("button", { className: "download", onclick }, "Download these rows as CSV"));
}

const loadDataTables = once(async () => {
  await loadLibrary("datatables");
  // A missing value comes last, whichever way a column is sorted.
  const order = (compare, sign) => (a, b) =>
    a == null || b == null ? (a == null) - (b == null) : sign * compare(a, b);
  for (const [type, compare] of [
    ["number", (a, b) => a - b],
    ["name", natural.compare],
  ]) {
    $.fn.dataTable.type(type, "order", { asc: order(compare, 1), desc: order(compare, -1) });
  }
});

function gridOptions(table, rows) {
  const isLong = table.length > PAGE_ROWS;
  return {
    data: rows.map((row) => ({ row })),
    columns: table.columns.map((column) => ({
      title: make("span", {}, column.heading).innerHTML,
      type: column.number ? "number" : "name",
      className: column.number ? "number" : "",
      orderSequence: ["asc", "desc"],
      data: ({ row }, use) => (use === "display" ? cellNode(table.values, column, row) : table.values[column.key][row]),
      defaultContent: "",
    })),
    createdRow: (line, { row }) => {
      const groups = table.values[table.together];
      if (groups && groups[row] !== groups[row - 1]) line.classList.add("first");
    },
    order: [],
    ordering: !table.together,
    searching: false,
    autoWidth: false,
    paging: isLong,
    pageLength: PAGE_ROWS,
    lengthMenu: [PAGE_ROWS, 50, 200],
    layout: { topStart: null, topEnd: null, bottomStart: isLong ? ["info", "pageLength"] : null, bottomEnd: "paging" },
    language: {
      info: "Rows _START_ to _END_ of _TOTAL_",
      infoEmpty: "",
      emptyTable: "No row matches",
      lengthMenu: "_MENU_ a page",
    },
  };
}

function cellNode(values, { key, number, upper, opens_gene: opensGene, longest }, row) {
  const value = values[key][row];
  if (value == null) return make("span", {}, MISSING);
  if (number)
    return make(
      "span",
      {},
      [key, upper]
        .filter(Boolean)
        .map((end) => numberText(values[end][row], number))
        .join(" to "),
    );
  if (opensGene) {
    const region = values.region_id?.[row] ?? values.gene_id[row];
    return make("a", { href: geneLink(value, region, values.contrast?.[row]) }, value);
  }
  if (longest && value.length > longest)
    return make("details", {}, make("summary", {}, `${value.slice(0, longest)}\u2026`), value);
  const call = key === "result" || key === "call" ? values.call[row] : null;
  return make("span", { className: CALL_CLASSES.has(call) ? call : "" }, value);
}

// A spreadsheet runs text that starts like a formula, and rewrites SEPT2 as a date and 2310009E13 as a number.
const FORMULA = /^'*\s*(?:[=@]|(?!-[0-9.]+$)[-+].)/s;
const DATE_OR_POWER =
  /^(?:(?:jan|feb|mar|march|apr|april|may|jun|jul|aug|sep|sept|oct|nov|dec)-?\d+|\d+-[a-z]{3}|\d+e\d+)$/i;

function csvCell(value) {
  if (typeof value !== "string") return value ?? "NA";
  const text = FORMULA.test(value) || DATE_OR_POWER.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function csvText(values, rows) {
  const columns = Object.values(values);
  const lines = [Object.keys(values), ...rows.map((row) => columns.map((column) => column[row]))];
  const text = lines.map((line) => line.map(csvCell).join(",") + "\r\n").join("");
  return /[^\0-\x7f]/.test(text) ? `\ufeff${text}` : text; // Excel reads UTF-8 only after this mark
}
