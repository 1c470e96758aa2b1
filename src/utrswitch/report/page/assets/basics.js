// Elements, packed data, numbers and downloads. Names only ever reach the page as text nodes.

const MISSING = "\u2013";
const NUMBERS = {
  count: { decimals: 0, scale: 1 },
  percent: { decimals: 0, scale: 100, unit: "%" },
  points: { decimals: 0, scale: 100, signed: true },
  pValue: { decimals: null, scale: 1 },
};

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child != null));
  return element;
}

function once(compute) {
  const results = new Map();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key);
  };
}

function unpackText(script) {
  const binary = atob(script.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = binary.charCodeAt(place);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
}

const unpack = once(async (script) => JSON.parse(await unpackText(script)));

// A module runs later than it is added, so each library says when it has.
const loadLibrary = once(async (id) => {
  const source = `${await unpackText(document.getElementById(id))}\n;document.dispatchEvent(new Event("ran-${id}"));`;
  const ran = new Promise((resolve) => document.addEventListener(`ran-${id}`, resolve));
  document.head.append(make("script", { type: id === "plotly" ? "" : "module", textContent: source }));
  await ran;
});

// A table's description, with `values` as a plain list for each column.
const unpackTable = once(async (script) => {
  const table = await unpack(script);
  for (const [key, column] of Object.entries(table.values)) {
    let code = 0;
    if (column.steps) table.values[key] = column.steps.map((step) => column.values[(code += step)] ?? null);
  }
  return table;
});

const withDecimals = once(
  (decimals) => new Intl.NumberFormat("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals }),
);

function numberText(value, { decimals, scale, signed = false, unit = "" }) {
  if (value == null) return MISSING;
  const scaled = value * scale;
  if (decimals === null) return scaled > 0 && scaled < 0.001 ? scaled.toExponential(1) : scaled.toPrecision(2);
  const size = withDecimals(decimals).format(Math.abs(scaled));
  const isNegative = scaled < 0 && /[1-9]/.test(size);
  return (isNegative ? "-" : signed ? "+" : "") + size + unit;
}

const countText = (value) => numberText(value, NUMBERS.count);
const counted = (number, noun) => `${countText(number)} ${noun}${number === 1 ? "" : "s"}`;
const clipped = (text, most) => (text.length <= most ? text : `${text.slice(0, most - 5)}\u2026${text.slice(-4)}`);

function geneLink(gene, region, contrast) {
  const parts = Object.entries({ gene, region, contrast }).filter(([, value]) => value);
  return "#" + parts.map(([key, value]) => `${key}=${encodeURIComponent(value)}`).join("&");
}

function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  make("a", { href, download: name.replace(/[^\w.-]+/g, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function saveButton(name, svgText) {
  const onclick = async () => download(`${name}.svg`, "image/svg+xml", await svgText());
  return make("button", { className: "save", ariaLabel: `Save SVG of ${name}`, onclick }, "Save SVG");
}
