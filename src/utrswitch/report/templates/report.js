"use strict";
const PAGE_ROWS = 15;
const CALLS = new Set(["shortened", "lengthened", "up", "down"]);
const MISSING = "\u2013";
const natural = new Intl.Collator("en", { numeric: true });

const make = (name, properties) => Object.assign(document.createElement(name), properties);

function sorted(rows, column, isNumber, direction) {
  const known = rows.filter((row) => row[column] !== MISSING);
  const keyed = known.map((row) => {
    const text = row[column].replaceAll(",", "");
    return [isNumber ? parseFloat(text) : text, row];
  });
  keyed.sort(([a], [b]) => direction * (isNumber ? a - b : natural.compare(a, b)));
  return keyed.map(([, row]) => row).concat(rows.filter((row) => row[column] === MISSING));
}

// A row whose cell is the very word comes first, so that MYC is not buried under MYCBP2.
function matching(rows, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return rows;
  const found = rows.filter((row) => {
    const text = row.join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const isExact = (row) => row[0].toLowerCase() === words.join(" ");
  return found.filter(isExact).concat(found.filter((row) => !isExact(row)));
}

function makeSearchable(box) {
  const all = JSON.parse(box.querySelector("script").textContent);
  const headers = [...box.querySelectorAll("th")];
  const isNumber = headers.map((header) => header.classList.contains("number"));
  const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search the table" });
  const status = make("span", { role: "status" });
  const previous = make("button", { textContent: "Previous" });
  const next = make("button", { textContent: "Next" });
  let ordered = all;

  function show(first) {
    const rows = matching(ordered, search.value);
    const lines = rows.slice(first, first + PAGE_ROWS).map((row) => {
      const line = make("tr");
      row.slice(0, headers.length).forEach((text, column) => {
        line.append(make("td", { textContent: text, className: isNumber[column] ? "number" : CALLS.has(text) ? text : "" }));
      });
      return line;
    });
    box.querySelector("tbody").replaceChildren(...lines);
    const [from, to, total] = [first + 1, first + lines.length, rows.length].map((count) => count.toLocaleString("en"));
    status.textContent = rows.length ? `${from} to ${to} of ${total}` : "No row matches";
    previous.disabled = first === 0;
    next.disabled = first + PAGE_ROWS >= rows.length;
    previous.onclick = () => show(first - PAGE_ROWS);
    next.onclick = () => show(first + PAGE_ROWS);
  }

  headers.forEach((header, column) => {
    const button = make("button", { textContent: header.textContent.trim() });
    header.replaceChildren(button);
    header.onclick = () => {
      const ascending = header.getAttribute("aria-sort") !== "ascending";
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      ordered = sorted(all, column, isNumber[column], ascending ? 1 : -1);
      show(0);
    };
  });
  search.oninput = () => show(0);
  const controls = make("div", { className: "controls" });
  controls.append(search, status, previous, next);
  box.prepend(controls);
  box.querySelector(".cut")?.remove();
  show(0);
}

document.querySelectorAll(".searchable").forEach(makeSearchable);
document.querySelectorAll("figure img").forEach((image) => {
  const name = image.alt.replace(/[^\w-]+/g, "_") + ".png";
  image.after(make("a", { className: "save", textContent: "Save figure", href: image.src, download: name }));
});
