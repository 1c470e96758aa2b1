"""Single cells on the real sets of ../shared/data: sperm_cells, sierra_10x and mouse_cell_atlas.

python benchmarks/cells_real.py --workdir work
"""

import argparse
import json
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pyarrow.csv
import scipy.io
from scipy import sparse
from timing import UTRSWITCH, timed

from utrswitch.files.result_tables import read_table

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
HALVINGS = 5


def run(outdir, *options):
    """Each contrast's calls."""
    cost = timed(UTRSWITCH, "run", "--outdir", outdir, "--skip-report", "--threads", 1, *options)
    print(f"{outdir.name}: {cost.cpu:.0f} CPU seconds, {cost.megabytes:.0f} MB")
    tables = {path.parent.name: read_table(path) for path in sorted(outdir.glob("*/switches.tsv"))}
    for name, table in tables.items():
        shortened, lengthened = ((table["call"] == call).sum() for call in ("shortened", "lengthened"))
        print(f"  {name}: {table['p_value'].count()} tested, {shortened} shortened, {lengthened} lengthened")
    return tables


def sperm_cells(work):
    folder, rng = DATA / "sperm_cells", np.random.default_rng(1)
    obs, var = (pd.read_csv(folder / name, sep="\t", index_col=0) for name in ("cells.tsv", "sites.tsv"))
    contrasts = ["variable,reference,target,id,exclude_samples_col,exclude_samples_values", "celltype,SC,ES,ES_vs_SC,,"]
    for number in range(HALVINGS):
        obs[f"half{number}"] = rng.choice(["a", "b"], len(obs))
        for kept in ("SC", "RS", "ES"):
            others = ";".join({"SC", "RS", "ES"} - {kept})
            contrasts.append(f"half{number},a,b,halves_of_{kept}_{number},celltype,{others}")
    counts = scipy.io.mmread(folder / "counts.mtx.gz").T.tocsr()
    anndata.AnnData(counts, obs, var[["chr", "strand", "coord", "gene"]]).write_h5ad(work / "sperm.h5ad")
    (work / "sperm.csv").write_text("\n".join(contrasts))
    run(work / "sperm_cells", "--counts", work / "sperm.h5ad", "--contrasts", work / "sperm.csv")
    cells = anndata.read_h5ad(work / "sperm_cells" / "cells.h5ad")
    scores = cells.obs.assign(depth=np.asarray(cells.X.sum(1)).ravel()).groupby("celltype", observed=True)
    for name, own in scores:
        rho = own["utr_length_score"].corr(own["depth"], method="spearman")
        print(f"  {name}: mean score {own['utr_length_score'].mean():+.3f}, Spearman with depth {rho:+.2f}")


def sierra_10x(work):
    folder = DATA / "sierra_10x"
    rows = (folder / "cell_types.tsv").read_text().split("\n", 1)[1]
    (work / "sierra.tsv").write_text("barcode\tcell_type\n" + rows)
    inputs = "--input", folder / "samples.csv", "--cells", work / "sierra.tsv", "--gtf", next(folder.glob("*.gtf"))
    pair = "--variable", "cell_type", "--reference", "EC1", "--target", "F-SL"
    table = run(work / "sierra_10x", *inputs, *pair)["F-SL_vs_EC1"]
    print(table.loc[table["call"] != "none", ["gene_name", "event", "delta_usage", "q_value", "call"]].to_string())


def atlas_matrix(path):
    """The libraries' sites differ, and collapse_pa.tsv.gz joins them."""
    folder = DATA / "mouse_cell_atlas"
    joined = pd.read_csv(folder / "collapse_pa.tsv.gz", sep="\t", dtype={"chrom": str}).drop_duplicates("pa_site")
    joined = joined.dropna(subset="collapse_pa").astype({"collapse_pa": int}).set_index("pa_site")
    column, ids = pd.factorize(joined["chrom"] + ":" + joined["collapse_pa"].astype(str) + ":" + joined["strand"])
    blocks, names = [], []
    for file in sorted(folder.glob("*__pasite.csv.gz")):
        table = pyarrow.csv.read_csv(file, pyarrow.csv.ReadOptions(block_size=1 << 26))
        rows = joined.index.get_indexer(table.column(0).to_pylist())
        counts = sparse.vstack([sparse.csr_matrix(cell.to_numpy()) for cell in table.columns[1:]], "csr")
        places = np.flatnonzero(rows >= 0), column[rows[rows >= 0]]
        blocks.append(counts @ sparse.csr_matrix((np.ones(len(places[0]), int), places), (len(rows), len(ids))))
        names += [(file.name.split("__")[0], barcode) for barcode in table.column_names[1:]]
    obs = pd.DataFrame(names, [".".join(name) for name in names], ["sample", "barcode"])
    var = pd.DataFrame([name.rsplit(":", 2) for name in ids], ids, ["chrom", "position", "strand"])
    anndata.AnnData(sparse.vstack(blocks, "csr"), obs, var).write_h5ad(path)


def mouse_cell_atlas(work):
    folder = DATA / "mouse_cell_atlas"
    if not (work / "atlas.h5ad").exists():
        atlas_matrix(work / "atlas.h5ad")
    inputs = "--cells", folder / "cell_types.tsv", "--annotation", folder / "mm10_refseq_3utr.bed.gz"
    run(work / "mouse_cell_atlas", "--counts", work / "atlas.h5ad", *inputs)
    print(" ", json.loads((work / "mouse_cell_atlas" / "notes" / "cells.json").read_text())["facts"]["samples"])


def main():
    parts = {part.__name__: part for part in (sperm_cells, sierra_10x, mouse_cell_atlas)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", default=",".join(parts))
    parser.add_argument("--workdir", type=Path, required=True)
    args = parser.parse_args()
    args.workdir.mkdir(parents=True, exist_ok=True)
    for name in args.parts.split(","):
        parts[name](args.workdir)


if __name__ == "__main__":
    main()
