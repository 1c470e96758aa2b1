// The rows beneath the reads: exons, isoforms, known sites and neighbours. Each is a name, and shapes centred on y = 0.

const FATES = { shortened: "lost", lengthened: "gained" };

function featureRows(scene, frame) {
  const { genes, row, view } = scene;
  const { ink, grey } = genes.colours;
  const rows = view.models.map((model, depth) => [depth ? "" : "Gene model", transcript(model, row, frame, ink)]);
  if (row.site != null) rows.push(["Isoforms", isoforms(scene, frame)]);
  if (genes.hasKnownSites) {
    const marks = view.known.map((site) =>
      svg("path", { d: `M${frame.x(site).toFixed(1)} -5l4 9h-8z`, class: "known-site" }),
    );
    rows.push(["Known sites", marks]);
  }
  if (view.neighbours.length) rows.push(["Other genes", bars(view.neighbours, 6, grey, frame)]);
  return rows;
}

function bars(blocks, height, fill, { x }) {
  return blocks
    .filter(([start, end]) => end > start)
    .map(([start, end]) => {
      const [left, right] = [x(start), x(end)].sort((a, b) => a - b);
      return svg("rect", { x: left, y: -height / 2, width: Math.max(1, right - left), height, fill });
    });
}

// The parts of blocks on one side of a position: its 3' side, or else its 5' side.
function beside(blocks, position, strand, isPast) {
  const isAbove = isPast === (strand === "+");
  return blocks.map(([start, end]) => (isAbove ? [Math.max(start, position), end] : [start, Math.min(end, position)]));
}

function transcript({ whole, exons, stop, ends }, { strand }, frame, ink) {
  return [
    ...bars(whole, 1, ink, frame),
    ...bars(exons, 6, ink, frame),
    ...bars(stop == null ? [] : beside(exons, stop, strand, false), 14, ink, frame),
    ...ends.map((end) => svgLine(frame.x(end), -7, frame.x(end), 7, ink)),
  ];
}

// The part before the site, then the part that only the long isoform has.
function isoforms({ genes, row, view }, frame) {
  const [first, last] = row.strand === "+" ? view.span : [...view.span].reverse();
  const [site, end] = [row.site - view.left, row.end_used == null ? last : row.end_used - view.left];
  const between = (...ends) => ends.sort((a, b) => a - b);
  const spliced = beside(view.isoform, site, row.strand, true).filter(([start, stop]) => stop > start);
  const past = spliced.length ? spliced : [between(site, end)];
  const widest = past.reduce((best, block) => (block[1] - block[0] > best[1] - best[0] ? block : best));
  const isMeasured = row.event === "tandem" || spliced.length; // otherwise the stretch may hold introns
  const length = isMeasured ? `, ${countText(total(past.map(([start, stop]) => stop - start)))} nt` : "";
  const label = ([start, stop], words, fill) =>
    Math.abs(frame.x(stop) - frame.x(start)) > 6 * words.length &&
    svgText((frame.x(start) + frame.x(stop)) / 2, 3.5, words, { "text-anchor": "middle", "font-size": 10, fill });
  return [
    ...bars([between(first, site)], 15, "#dde1e5", frame),
    ...bars([between(site, end)], 1, callColour(genes, row), frame),
    ...bars(past, 15, callColour(genes, row), frame),
    label([first, site], "up to the site", genes.colours.ink),
    label(widest, (FATES[row.call] ?? "long only") + length, "white"),
  ];
}
