// Finds a gene's rows, and unpacks the reads and usage of one of its regions.

const loadGenes = once(async () => {
  const [index, table] = await Promise.all([
    unpack(document.querySelector("#gene-browser script.data")),
    unpackTable(document.querySelector('.live-table[data-name="switches"] script')),
  ]);
  return { ...index, table, chunks: document.querySelectorAll("#gene-browser script.views") };
});

function rowAt({ values }, place) {
  return { place, ...Object.fromEntries(Object.entries(values).map(([key, column]) => [key, column[place]])) };
}

function placesOf(column, passes) {
  const places = [];
  for (let place = 0; place < column.length; place++) if (passes(column[place])) places.push(place);
  return places;
}

// The rows of every gene of this name or ID, surest first. Letter case counts only where it must.
function findGene({ table }, name) {
  const { values } = table;
  const exact = table.searched.map((key) => placesOf(values[key], (one) => one === name)).find((found) => found.length);
  const named = exact ?? rowsByName(table).get(plainName(name)) ?? [];
  const ids = new Set(named.map((place) => values.gene_id[place]));
  return placesOf(values.gene_id, (id) => ids.has(id)).map((place) => rowAt(table, place));
}

function namesStarting({ table }, start, most) {
  const [lower, found] = [start.toLowerCase(), new Set()];
  for (const name of table.values.gene_name) {
    if (name.toLowerCase().startsWith(lower) && found.add(name).size === most) break;
  }
  return [...found];
}

async function viewOf(genes, row) {
  const first = genes.table.values.region_id.indexOf(row.region_id);
  const chunk = genes.chunks[genes.chunkStarts.findLastIndex((start) => start <= first)];
  const views = chunk ? await unpack(chunk) : {};
  return Object.hasOwn(views, row.region_id) ? views[row.region_id] : null;
}

// The long isoform's share, by the sample's place in the run.
function usageOf(genes, view, contrast) {
  const percentages = view.usage[genes.contrasts.indexOf(contrast)] ?? [];
  const pairs = percentages.map((value, place) => [contrast.samples[place], value / 100]);
  return new Map(pairs.filter(([, share]) => share >= 0));
}

// The lanes of one contrast: a sample each, or a group each where samples were pooled.
function lanesOf(genes, view, contrast) {
  const isPooled = genes.lanes.length < genes.samples.length;
  return contrast.groups.flatMap((group) => {
    const members = isPooled ? [group.samples] : group.samples.map((sample) => [sample]);
    return members.map((samples) => {
      const reads = pooledReads(genes, view, new Set(samples));
      const pool = (reads.from < samples.length ? `${reads.from} of ` : "") + counted(samples.length, "sample");
      const [name, about] = isPooled ? [group.name, pool] : [genes.samples[samples[0]], groupLabel(group, contrast)];
      return { name, about, colour: group.colour, samples, ...reads };
    });
  });
}

const groupLabel = ({ name }, { variable }) => (/^[\d.]+$/.test(name) ? `${variable} ${name}` : name);

function pooledReads({ lanes, code }, view, samples) {
  const width = (view.heights?.length ?? 0) / lanes.length;
  const pooled = { values: Array(width).fill(0), reads: 0, size: 0, from: 0 };
  lanes.forEach((lane, place) => {
    if (!width || !lane.read.every((sample) => samples.has(sample))) return;
    for (let bin = 0; bin < width; bin++) {
      const root = (view.heights.charCodeAt(place * width + bin) - code.first) / code.steps;
      pooled.values[bin] += root * root * view.peaks[place];
    }
    pooled.reads += view.reads[place];
    pooled.size += lane.size;
    pooled.from += lane.read.length;
  });
  return pooled;
}
