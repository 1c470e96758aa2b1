// The small tables of the gene view: its result in each contrast, and each sample's usage.

// `columns` are [heading, cell of an item, whether it is a number].
function plainTable(columns, items, isCurrent = () => false) {
  const cell = (tag, content, isNumber) => make(tag, { className: isNumber ? "number" : "" }, content);
  const head = make("tr", {}, ...columns.map(([heading, , isNumber]) => cell("th", heading, isNumber)));
  const line = (item) =>
    make(
      "tr",
      { ariaCurrent: String(isCurrent(item)) },
      ...columns.map(([, of, isNumber]) => cell("td", of(item), isNumber)),
    );
  const table = make("table", {}, make("thead", {}, head), make("tbody", {}, ...items.map(line)));
  return make("div", { className: "scroll limited", tabIndex: 0 }, table);
}

function resultsTable(genes, rows, current) {
  const hasIntervals = rows.some((row) => row.delta_usage_low != null);
  const columns = [
    ["Contrast", (row) => make("a", { href: geneLink(row.gene_name, row.region_id, row.contrast) }, row.contrast)],
    rows.some((row) => row.gene_id !== current.gene_id) && ["Gene ID", (row) => row.gene_id],
    ["Region", (row) => `${row.kind}${row.site == null ? "" : `, site ${countText(row.site)}`}`],
    ["Result", (row) => make("span", { className: CALL_CLASSES.has(row.call) ? row.call : "" }, row.result)],
    ["Change", (row) => numberText(row.delta_usage, NUMBERS.points), true],
    hasIntervals && ["95% interval", (row) => (row.delta_usage_low == null ? MISSING : intervalText(row)), true],
    ["Shorter or longer", (row) => (row.delta_usage == null ? "" : changeMark(genes, row))],
    ["q", (row) => numberText(row.q_value, NUMBERS.pValue), true],
  ];
  return plainTable(columns.filter(Boolean), rows, (row) => rows.length > 1 && row === current);
}

function changeMark(genes, row) {
  const x = (change) => 60 + 55 * Math.max(-1, Math.min(1, change));
  const colour = callColour(genes, row);
  return svg(
    "svg",
    { width: 120, height: 16, "aria-hidden": true },
    svgLine(x(-1), 8, x(1), 8, "#e4e7ea"),
    svgLine(x(0), 0, x(0), 16, genes.colours.grey),
    row.delta_usage_low != null &&
      svgLine(x(row.delta_usage_low), 8, x(row.delta_usage_high), 8, colour, { "stroke-width": 2 }),
    svg("circle", { cx: x(row.delta_usage), cy: 8, r: 3.5, fill: colour }),
  );
}

// It is open where the figure cannot name every sample in full.
function samplesTable({ genes, usage, lanes }, contrast) {
  const samples = contrast.groups.flatMap((group) => group.samples.map((sample) => ({ group, sample })));
  const columns = [
    ["Sample", ({ sample }) => genes.samples[sample]],
    ["Group", ({ group }) => group.name],
    ["Long isoform", ({ sample }) => numberText(usage.get(sample), NUMBERS.percent), true],
  ];
  const summary = make("summary", {}, `Usage in each of ${counted(samples.length, "sample")}`);
  const open = lanes.length < samples.length || lanes.some((lane) => lane.name.length > NAME_LETTERS);
  return make("details", { className: "each-sample", open }, summary, plainTable(columns, samples));
}
