// One region as an SVG: a lane of reads for each sample, their usage, and the gene model beneath.
// All looks are attributes, so that a saved figure stands alone.

const TITLE_ROW = 20;
const FEATURE_ROW = 22;
const NAME_LETTERS = 23;
const NARROW = 620;
const READS_A_BUMP = 25; // density is smoothed over as many bins as hold about this many
const LANE_HEADINGS = { density: "Read density", ends: "3' ends of reads", shares: "Reads at each site" };

function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, typeof value === "number" ? +value.toFixed(2) : value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

const svgText = (x, y, words, attributes = {}) => svg("text", { x, y, ...attributes }, words);
const svgLine = (x1, y1, x2, y2, stroke, attributes = {}) => svg("line", { x1, y1, x2, y2, stroke, ...attributes });
const total = (values) => values.reduce((sum, value) => sum + value, 0);

function interpolate(value, from, to) {
  const above = from.findIndex((knot) => knot >= value);
  if (above <= 0) return above ? to.at(-1) : to[0];
  const share = (value - from[above - 1]) / (from[above] - from[above - 1]);
  return to[above - 1] + share * (to[above] - to[above - 1]);
}

// `scene` has the run's `genes`, the `row`, its `view`, `lanes` and `usage`, and `isCommonScale`.
function geneFigure(scene, width) {
  const { genes, row, view, lanes, usage } = scene;
  const frame = layOut(scene, width);
  const features = featureRows(scene, frame);
  const featuresTop = frame.top + lanes.length * frame.laneHeight + 8;
  const axisTop = featuresTop + features.length * FEATURE_ROW + 2;
  const height = axisTop + 44;
  const look = { "font-family": "Helvetica, Arial, sans-serif", "font-size": 12, fill: genes.colours.ink };
  const heading = `${LANE_HEADINGS[genes.laneKind]}${scene.isCommonScale ? ", on one scale" : ""}`;
  return svg(
    "svg",
    {
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": `Reads of ${row.gene_name}`,
      ...look,
    },
    svg("rect", { width, height, fill: "white" }),
    svgText(2, 13, clipped(row.gene_name, frame.letters - 3), { "font-weight": "bold", "font-size": 13 }),
    svgText(frame.left, 13, view.heights ? heading : "The results hold no reads to draw", {
      fill: genes.colours.slate,
    }),
    siteBand(scene, frame, axisTop),
    drawLanes(scene, frame),
    usage.size ? drawUsage(scene, frame) : null,
    features.map(([name, shapes], depth) => {
      const label = svgText(frame.left - 8, 4, name, { "text-anchor": "end", "font-size": 11 });
      return svg("g", { transform: `translate(0 ${featuresTop + (depth + 0.5) * FEATURE_ROW})` }, label, shapes);
    }),
    siteLine(scene, frame, axisTop),
    drawAxis(scene, frame, axisTop),
  );
}

// Where things go. `x` takes a position counted from the window's left edge, and draws 5' to 3'.
function layOut({ row, view, lanes, usage }, width) {
  const isNarrow = width < NARROW;
  const left = isNarrow ? 92 : 160;
  const usageWidth = usage.size ? (isNarrow ? 72 : 150) : 8;
  const across = width - left - usageWidth;
  const atShare = (share) => left + across * (row.strand === "+" ? share : 1 - share);
  const x = (position) => atShare(interpolate(position, view.knots, view.shares));
  const laneHeight =
    lanes.some((lane) => lane.samples.length > 1) || lanes.length < 4 ? 74 : lanes.length > 12 ? 40 : 48;
  return {
    width,
    left,
    right: left + across,
    top: TITLE_ROW,
    laneHeight,
    atShare,
    x,
    isNarrow,
    letters: isNarrow ? 13 : NAME_LETTERS,
  };
}

function drawLanes(scene, frame) {
  const { genes, view, lanes, isCommonScale } = scene;
  const shapes = genes.laneKind === "density" ? smoothed(scene) : lanes.map((lane) => lane.values);
  const peaks = shapes.map((values) => Math.max(0, ...values));
  const highest = Math.max(...peaks.map((peak, depth) => peak / lanes[depth].size || 0));
  return lanes.map((lane, depth) => {
    const floor = frame.top + (depth + 1) * frame.laneHeight;
    const full = (isCommonScale ? highest * lane.size : peaks[depth]) || 1;
    const tops = shapes[depth].map((value) => floor - (value / full) * (frame.laneHeight - 7));
    return svg(
      "g",
      { class: "lane" },
      genes.laneKind === "density" ? laneArea(tops, floor, lane, frame) : laneSpikes(tops, floor, lane, view, frame),
      svgLine(frame.left, floor, frame.right, floor, lane.colour),
      laneLabels(genes, lane, floor, frame),
    );
  });
}

function laneLabels({ unit, colours }, lane, floor, { left, letters, laneHeight }) {
  const depth = lane.size ? `${countText(lane.reads)} ${unit}` : "";
  const small = { "text-anchor": "end", "font-size": 10, fill: colours.slate };
  const middle = floor - laneHeight / 2;
  return [
    svg("text", { x: left - 8, y: middle - 6, "text-anchor": "end" }, clipped(lane.name, letters)),
    svgText(left - 8, middle + 6, clipped(lane.about, letters + 4), small),
    svgText(left - 8, middle + 17, depth, { ...small, class: "depth" }),
  ];
}

function laneArea(tops, floor, lane, { atShare }) {
  const corners = tops.map((top, bin) => `${atShare((bin + 0.5) / tops.length).toFixed(1)},${top.toFixed(1)}`);
  const points = [`${atShare(0)},${floor}`, ...corners, `${atShare(1)},${floor}`].join(" ");
  return svg("polygon", { points, fill: lane.colour, "fill-opacity": 0.8 });
}

function laneSpikes(tops, floor, lane, view, frame) {
  return tops.map((top, place) => {
    const x = view.sites ? frame.x(view.sites[place]) : frame.atShare((place + 0.5) / tops.length);
    return (
      top < floor && svgLine(x, floor, x, top, lane.colour, { "stroke-width": view.sites ? 8 : 3, class: "spike" })
    );
  });
}

// Alike in every lane, and never across the edge of an exon.
function smoothed({ view, lanes }) {
  const bins = lanes[0].values.length;
  const typical = lanes.map((lane) => lane.reads).sort((a, b) => a - b)[lanes.length >> 1];
  const reach = Math.max(2, Math.round(Math.min(bins / 22, (READS_A_BUMP * bins) / (typical + 1))));
  const edges = view.models
    .flatMap((model) => model.exons.flat())
    .map((end) => interpolate(end, view.knots, view.shares));
  const piece = Array.from({ length: bins }, (_, bin) => edges.filter((edge) => edge * bins < bin + 0.5).length);
  return lanes.map(({ values }) =>
    values.map((_, bin) => {
      let [sum, weights] = [0, 0];
      for (let other = bin - reach + 1; other < bin + reach; other++) {
        const weight = piece[other] === piece[bin] ? reach - Math.abs(other - bin) : 0;
        sum += weight && weight * values[other];
        weights += weight;
      }
      return sum / weights;
    }),
  );
}

function drawUsage({ genes, lanes, usage }, frame) {
  const [left, right] = [frame.right + (frame.isNarrow ? 12 : 30), frame.width - 15];
  const x = (share) => left + share * (right - left);
  const bottom = frame.top + lanes.length * frame.laneHeight;
  const { grey, slate } = genes.colours;
  const dots = lanes.map((lane, depth) => {
    const middle = frame.top + (depth + 0.55) * frame.laneHeight;
    const known = lane.samples.filter((sample) => usage.has(sample));
    const circles = known.map((sample, place) => {
      const cy = middle + ((place + 0.5) / known.length - 0.5) * 0.7 * frame.laneHeight;
      const words = `${genes.samples[sample]}: ${numberText(usage.get(sample), NUMBERS.percent)}`;
      return svg(
        "circle",
        { cx: x(usage.get(sample)), cy, r: known.length > 4 ? 2.5 : 5, fill: lane.colour },
        svg("title", {}, words),
      );
    });
    return [svgLine(left, middle, right, middle, grey), ...circles];
  });
  const ticks = (frame.isNarrow ? [0, 1] : [0, 0.5, 1]).flatMap((share) => [
    svgLine(x(share), frame.top + 4, x(share), bottom + 3, "#e4e7ea"),
    svgText(x(share), bottom + 15, `${100 * share}%`, { "text-anchor": "middle", "font-size": 10 }),
  ]);
  const heading = svgText(left, 13, frame.isNarrow ? "Long" : "Long isoform", { fill: slate });
  return svg("g", { class: "usage" }, heading, ticks, dots.flat());
}

function siteBand({ genes, row, view }, { x, top }, bottom) {
  if (row.site_low == null) return null;
  const [low, high] = [row.site_low, row.site_high].map((end) => x(end - view.left)).sort((a, b) => a - b);
  const look = { fill: callColour(genes, row), "fill-opacity": 0.18, class: "site-interval" };
  return svg("rect", { x: low, y: top, width: high - low, height: bottom - top, ...look });
}

function siteLine({ genes, row, view }, { x, top }, bottom) {
  const at = x(row.site - view.left);
  return (
    row.site != null && svgLine(at, top, at, bottom, genes.colours.ink, { "stroke-dasharray": "5 3", class: "site" })
  );
}

const callColour = ({ colours }, row) => (CALL_CLASSES.has(row.call) ? colours[row.call] : colours.slate);

function drawAxis({ genes, row, view }, frame, top) {
  const { slate } = genes.colours;
  const isEven = view.knots.length === 2;
  const wanted = frame.isNarrow ? 2 : 5;
  const positions = isEven
    ? roundPositions(view.left, view.left + view.knots[1], wanted)
    : Array.from(
        { length: wanted },
        (_, place) => view.left + interpolate((place + 0.5) / wanted, view.shares, view.knots),
      );
  const ticks = positions.flatMap((position) => {
    const x = frame.x(position - view.left);
    const label = svgText(x, top + 16, countText(position), {
      "text-anchor": "middle",
      "font-size": 11,
      class: "tick",
    });
    return [svgLine(x, top, x, top + 4, slate), label];
  });
  const chrom = row.chrom.length <= 2 ? `Chromosome ${row.chrom}` : clipped(row.chrom, 24);
  const words = `${chrom}, ${row.strand === "+" ? "plus" : "minus"} strand, 5' to 3'${isEven ? "" : ", introns drawn short"}`;
  const middle = frame.isNarrow ? frame.width / 2 : (frame.left + frame.right) / 2;
  const title = svgText(middle, top + 34, words, { "text-anchor": "middle", "font-size": 11, fill: slate });
  return [svgLine(frame.left, top, frame.right, top, slate), ...ticks, title];
}

function roundPositions(low, high, wanted) {
  const rough = (high - low) / (wanted + 0.5);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 2.5, 5, 10].map((first) => first * power).find((size) => size >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, place) => (first + place) * step);
}
