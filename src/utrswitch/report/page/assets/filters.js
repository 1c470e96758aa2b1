// The controls above a table. Each has an element, and `narrow` keeps the rows that pass it.

const MOST_NAMES_QUOTED = 12;

function menuFilter({ key, label, options }, values) {
  const column = values[key];
  const choices = options ?? Object.fromEntries([...new Set(column)].sort().map((value) => [value, [value]]));
  const menu = make("select", {}, new Option("All", ""), ...Object.keys(choices).map((name) => new Option(name, name)));
  return {
    element: make("label", {}, label, menu),
    narrow: (rows) => (menu.value ? rows.filter((row) => choices[menu.value].includes(column[row])) : rows),
  };
}

function limitFilter({ key, label, keeps, scale }, values) {
  const placeholder = keeps === "at_most" ? "any" : "points";
  const input = make("input", { type: "number", min: 0, step: "any", placeholder });
  const passes = (value, limit) => (keeps === "at_most" ? value <= limit : Math.abs(value) >= limit);
  return {
    element: make("label", {}, label, input),
    narrow(rows) {
      const [column, limit] = [values[key], input.valueAsNumber / scale];
      return Number.isNaN(limit) ? rows : rows.filter((row) => column[row] != null && passes(column[row], limit));
    },
  };
}

// Ensembl's IDs are often pasted without their version.
const plainName = (name) => name.toLowerCase().replace(/^(ens[a-z]*\d+)\.\d+$/, "$1");

// The rows that bear each name, in any of the table's columns of names.
const rowsByName = once((table) => {
  const index = new Map();
  for (const key of table.searched) {
    table.values[key].forEach((name, row) => {
      const plain = plainName(name ?? "");
      if (index.has(plain)) index.get(plain).push(row);
      else index.set(plain, [row]);
    });
  }
  return index;
});

// A list finds whole names. So does one word, unless it is only the start of names.
function findNames(table, text) {
  const index = rowsByName(table);
  const words = index.has(plainName(text)) ? [text] : text.split(/[\s,;"]+/).filter(Boolean);
  let names = words.map(plainName);
  if (names.length === 1 && !index.has(names[0])) names = [...index.keys()].filter((name) => name.startsWith(names[0]));
  const rows = new Set(names.flatMap((name) => index.get(name) ?? []));
  const unknown = words.length > 1 || !rows.size ? words.filter((word) => !index.has(plainName(word))) : [];
  return { passes: (row) => rows.has(row), unknown };
}

function findWords(table, text) {
  const words = text.toLowerCase().split(/\s+/);
  const textOf = (row) => table.searched.map((key) => table.values[key][row]).join(" ");
  return { passes: (row) => words.every((word) => textOf(row).toLowerCase().includes(word)), unknown: [] };
}

function searchFilter(table) {
  const placeholder = table.inWords ? "Search" : "Type a name, or paste a list";
  const input = make("textarea", { rows: 1, placeholder, spellcheck: false, role: "searchbox" });
  const message = make("p", { className: "note", role: "status" });
  return {
    element: make("label", { className: "search" }, table.searchLabel, input),
    message,
    narrow(rows) {
      const text = input.value.trim();
      const { passes, unknown } = text ? (table.inWords ? findWords : findNames)(table, text) : { unknown: [] };
      const more =
        unknown.length > MOST_NAMES_QUOTED ? ` and ${countText(unknown.length - MOST_NAMES_QUOTED)} more` : "";
      message.textContent = unknown.length
        ? `Not in this table: ${unknown.slice(0, MOST_NAMES_QUOTED).join(", ")}${more}.`
        : "";
      return passes ? rows.filter(passes) : rows;
    },
  };
}

function wholeGroups(rows, groups) {
  const kept = new Set(rows.map((row) => groups[row]));
  return [...groups.keys()].filter((row) => kept.has(groups[row]));
}
