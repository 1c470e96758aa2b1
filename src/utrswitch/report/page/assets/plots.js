// Plots, drawn by Plotly. A point or a row of a heat map opens its gene.

const drawnPlots = new Map(); // canvas to figure
const CLICK_HINT = "Click a gene to see its evidence. Drag to zoom, and double-click to zoom out.";
let ringedRegion = null;

async function drawPlot(box) {
  const [figure] = await Promise.all([unpack(box.querySelector("script")), loadLibrary("plotly")]);
  const canvas = make("div");
  box.append(canvas);
  // On a touch screen a drag must scroll the page.
  const layout = matchMedia("(pointer: coarse)").matches ? { ...figure.layout, dragmode: false } : figure.layout;
  await Plotly.newPlot(canvas, figure.data, layout, { displayModeBar: false, responsive: true, showTips: false });
  box.append(saveButton(box.ariaLabel, () => svgOfPlot(canvas)));
  drawnPlots.set(canvas, figure);
  if (figure.data.some((trace) => trace.meta?.regions.length)) linkToGenes(canvas, figure);
}

async function svgOfPlot(canvas) {
  const figure = { data: canvas.data, layout: { ...canvas.layout, shapes: [] } };
  const address = await Plotly.toImage(figure, {
    format: "svg",
    width: canvas.clientWidth,
    height: canvas.clientHeight,
  });
  return decodeURIComponent(address.slice(address.indexOf(",") + 1));
}

function linkToGenes(canvas, figure) {
  const regionAt = ({ data, pointNumber }) =>
    data.meta?.regions[data.type === "heatmap" ? pointNumber[0] : pointNumber];
  canvas.on("plotly_click", ({ points }) => {
    const region = regionAt(points[0]);
    if (region) location.hash = geneLink(region, null, figure.contrast);
  });
  canvas.on("plotly_hover", ({ points }) => canvas.classList.toggle("over-gene", Boolean(regionAt(points[0]))));
  canvas.on("plotly_unhover", () => canvas.classList.remove("over-gene"));
  const caption = canvas.closest("figure").querySelector("figcaption");
  if (caption && !caption.querySelector(".hint")) caption.append(make("span", { className: "hint" }, ` ${CLICK_HINT}`));
  if (ringedRegion) drawRing(canvas, figure);
}

function ringInPlots(region) {
  ringedRegion = region;
  drawnPlots.forEach((figure, canvas) => inView.has(canvas.parentElement) && drawRing(canvas, figure));
}

function drawRing(canvas, figure) {
  if (canvas.dataset.ringed === ringedRegion) return;
  canvas.dataset.ringed = ringedRegion;
  const circle = { type: "circle", xsizemode: "pixel", ysizemode: "pixel", x0: -9, x1: 9, y0: -9, y1: 9 };
  const shapes = figure.data.flatMap((trace) => {
    const place = trace.type === "scatter" ? (trace.meta?.regions.indexOf(ringedRegion) ?? -1) : -1;
    return place < 0 ? [] : [{ ...circle, xanchor: trace.x[place], yanchor: trace.y[place], line: { width: 1.5 } }];
  });
  if (shapes.length || canvas.layout.shapes?.length) Plotly.relayout(canvas, { shapes });
}

// Redrawing takes time, so a plot gets its ring only when it can be seen.
const inView = new Set();
const ringWatcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) inView[isIntersecting ? "add" : "delete"](target);
  if (ringedRegion) ringInPlots(ringedRegion);
});
