// Starts the page. What is near the screen is drawn first and the rest in idle moments, so that it is there in print.

const waiting = new Set(document.querySelectorAll(".plot, .live-table"));
const nearScreen = new Set();
let isDrawing = false;

async function drawWaiting() {
  if (isDrawing) return;
  isDrawing = true;
  delete document.body.dataset.drawn;
  for (;;) {
    const ready = [...waiting].filter((box) => !box.closest("[hidden]"));
    const box = ready.find((one) => nearScreen.has(one)) ?? ready[0];
    if (!box) break;
    waiting.delete(box);
    await (box.matches(".plot") ? drawPlot : drawTable)(box).catch(reportError);
    await new Promise((resolve) => setTimeout(resolve, nearScreen.has(box) ? 0 : 30)); // the reader's clicks go first
  }
  isDrawing = false;
  document.body.dataset.drawn = "";
}

// All sections follow the contrast that is chosen in any one.
function chooseContrast({ target: chosen }) {
  const offset = chosen.getBoundingClientRect().top;
  for (const group of document.querySelectorAll(".one-at-a-time")) {
    const parts = [...group.querySelectorAll(":scope > [data-contrast]")];
    if (!parts.some((part) => part.dataset.contrast === chosen.value)) continue;
    group.querySelector("select").value = chosen.value;
    for (const part of parts) part.hidden = part.dataset.contrast !== chosen.value;
  }
  scrollBy(0, chosen.getBoundingClientRect().top - offset);
  drawWaiting();
}

const nearWatcher = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => nearScreen[isIntersecting ? "add" : "delete"](target)),
  { rootMargin: "300px" },
);
for (const box of waiting) {
  nearWatcher.observe(box);
  ringWatcher.observe(box);
}
for (const menu of document.querySelectorAll(".contrast-menu select")) menu.onchange = chooseContrast;

// A link to the gene that the address already names changes nothing by itself.
document.addEventListener("click", ({ target }) => target.closest?.("a")?.hash === location.hash && followAddress());

if (geneView) await startGeneView().catch(reportError);
drawWaiting();
