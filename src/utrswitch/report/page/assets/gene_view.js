// The gene view: what the address asks for, in words, as a figure, and in each contrast.

const FAINT = 0.2; // a group's depth against the deepest, below which lanes on their own scales mislead
const NOT_HELD =
  "This page does not hold the reads of this region. With the results folder, utrswitch plot draws them.";
const OWN_SCALE = "Without the common scale, each lane is as high as its own peak, however few reads it has.";
const geneState = { isCommonScale: false, wanted: null };
const geneView = document.getElementById("gene-view");

// Not URLSearchParams, which would turn the + of a name into a space.
function wantedInAddress() {
  const decode = (text) => {
    try {
      return decodeURIComponent(text);
    } catch {
      return text;
    }
  };
  const pairs = [...location.hash.matchAll(/[#&](gene|region|contrast)=([^&]*)/g)];
  const wanted = Object.fromEntries(pairs.map(([, key, value]) => [key, decode(value)]));
  return wanted.gene ? wanted : null;
}

async function startGeneView() {
  const genes = await loadGenes();
  const form = document.querySelector("#gene-browser form");
  const input = form.elements.gene;
  input.oninput = () =>
    input.list.replaceChildren(...namesStarting(genes, input.value, 12).map((name) => new Option(name)));
  form.onsubmit = (event) => {
    event.preventDefault();
    if (input.value.trim()) location.hash = geneLink(input.value.trim());
  };
  const top = genes.top.map(({ region, contrast }) => ({
    gene: findGene(genes, region)[0].gene_name,
    region,
    contrast,
  }));
  const links = top.map(({ gene, region, contrast }) => make("a", { href: geneLink(gene, region, contrast) }, gene));
  form.querySelector(".top-genes").append(...(top.length > 1 ? ["Top genes:", ...links] : []));
  form.hidden = false;

  addEventListener("hashchange", followAddress);
  let width = geneView.clientWidth;
  addEventListener(
    "resize",
    () => width !== (width = geneView.clientWidth) && geneState.wanted && showGene(geneState.wanted),
  );
  if (wantedInAddress()) await followAddress();
  else if (top.length) await showGene(top[0]);
}

async function followAddress() {
  const wanted = wantedInAddress();
  if (!wanted) return;
  const row = await showGene(wanted);
  document.getElementById("gene-browser").scrollIntoView();
  geneView.focus({ preventScroll: true });
  if (row) ringInPlots(row.region_id);
}

async function showGene(wanted) {
  geneState.wanted = wanted;
  const genes = await loadGenes();
  const rows = [wanted.region, wanted.gene]
    .filter(Boolean)
    .map((name) => findGene(genes, name))
    .find((found) => found.length);
  if (!rows) return geneView.replaceChildren(notFound(genes, wanted.gene));
  const fit = (row) => 2 * [wanted.region, wanted.gene].includes(row.region_id) + (row.contrast === wanted.contrast);
  const row = rows.reduce((best, other) => (fit(other) > fit(best) ? other : best));
  const contrast = genes.contrasts.find(({ id }) => id === row.contrast);
  const view = await viewOf(genes, row);
  if (geneState.wanted !== wanted) return null; // the reader has moved on
  const scene = view && {
    genes,
    row,
    view,
    lanes: lanesOf(genes, view, contrast),
    usage: usageOf(genes, view, contrast),
  };
  geneView.replaceChildren(
    make("h3", {}, row.gene_name, " ", make("small", {}, row.gene_id === row.gene_name ? "" : row.gene_id)),
    ...verdict(genes, row, contrast),
    ...(scene
      ? evidence(scene, contrast)
      : row.status === "tested"
        ? [make("p", { className: "note" }, NOT_HELD)]
        : []),
    ...(contrast.id ? [resultsTable(genes, rows, row)] : []),
    ...(scene?.usage.size ? [samplesTable(scene, contrast)] : []),
  );
  return row;
}

function notFound(genes, name) {
  const like = namesStarting(genes, name.slice(0, Math.max(3, name.length - 2)), 5);
  const links = like.flatMap((gene) => [" ", make("a", { href: geneLink(gene) }, gene)]);
  const words = `There is no gene \u201c${name}\u201d in these results. It may have another name in the annotation.`;
  return make("p", { className: "warning" }, words, like.length ? " Names like it:" : "", ...links);
}

const capitalised = (words) => words[0].toUpperCase() + words.slice(1);
const intervalText = (row) =>
  [row.delta_usage_low, row.delta_usage_high].map((end) => numberText(end, NUMBERS.points)).join(" to ");

function verdict(genes, row, contrast) {
  const lines = (first, second) => [
    make("p", { className: "verdict" }, first),
    make("p", { className: "note" }, second),
  ];
  const spread =
    row.site_low == null ? "" : ` (95% interval ${countText(row.site_low)} to ${countText(row.site_high)})`;
  const site = row.site == null ? "" : `${row.chrom}:${countText(row.site)}${spread}`;
  if (row.status === "measured") return lines("No comparison was made.", `Usage is measured at ${site}.`);
  if (row.status !== "tested") return lines(`${capitalised(row.result)}.`, genes.reasons[row.status]);

  const [reference, target] = contrast.sides;
  const [before, after] = [row.usage_reference, row.usage_target].map((share) => numberText(share, NUMBERS.percent));
  const isCalled = CALL_CLASSES.has(row.call);
  const subject = isCalled && row.event === "intronic" ? "intronic site " : "";
  const where = contrast.kind === "interaction" ? `the interaction ${contrast.id}` : target;
  const result = make("span", { className: isCalled ? row.call : "" }, capitalised(subject + row.result));
  const shares = ` in ${where}: the long isoform is ${after}, against ${before} in ${reference}.`;
  const interval = row.delta_usage_low == null ? "" : ` (95% interval ${intervalText(row)})`;
  const details = [
    genes.contrasts.length > 1 ? `Contrast: ${contrast.id}.` : "",
    `Change ${numberText(row.delta_usage, NUMBERS.points)} points${interval}, q = ${numberText(row.q_value, NUMBERS.pValue)}.`,
    `${isCalled ? "The short isoform ends at" : "The best candidate for a site is"} ${site}.`,
    row.end_basis === "max_extension" ? "Coverage goes on past the end drawn, where the search stopped." : "",
    row.event === "tandem" ? "" : genes.kinds[row.event].meaning,
  ];
  return lines(make("span", {}, result, shares), details.join(" "));
}

function evidence(scene, contrast) {
  const holder = make("div", { className: "gene-figure" });
  const draw = () =>
    holder.replaceChildren(geneFigure({ ...scene, isCommonScale: geneState.isCommonScale }, geneView.clientWidth));
  const toggle = make("input", { type: "checkbox", checked: geneState.isCommonScale });
  toggle.onchange = () => {
    geneState.isCommonScale = toggle.checked;
    draw();
  };
  draw();
  const save = saveButton(`${scene.row.gene_name} ${contrast.id}`.trim(), () =>
    new XMLSerializer().serializeToString(holder.firstChild),
  );
  const label = make("label", {}, toggle, "Common scale, allowing for library size");
  return [
    ...faintWarning(scene, contrast),
    make("div", { className: "figure-tools" }, label, save),
    holder,
    make("p", { className: "note" }, OWN_SCALE),
  ];
}

function faintWarning({ lanes }, contrast) {
  const depths = contrast.groups.map(({ name, samples }) => {
    const own = lanes.filter((lane) => samples.includes(lane.samples[0]));
    return { name, depth: total(own.map((lane) => lane.reads)) / total(own.map((lane) => lane.size)) };
  });
  const [faintest, deepest] = [depths.sort((a, b) => a.depth - b.depth)[0], depths.at(-1)];
  const ratio = faintest.depth / deepest.depth;
  const share = ratio < 0.01 ? "under 1%" : `only ${numberText(ratio, NUMBERS.percent)}`;
  const words = `Here ${faintest.name} has ${share} of the reads of ${deepest.name}, as the common scale shows.`;
  return ratio < FAINT ? [make("p", { className: "faint" }, words)] : [];
}
