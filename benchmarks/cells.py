"""Single cells: false and true calls on simulated droplets, beside true molecule counts and Sierra's test.

    python benchmarks/cells.py --seeds 3 --workdir work [--sierra] [--options "--donor-effect 0.4"]

Donors vary, the mix of types changes with the condition, barcodes recur, and there are empty droplets, PCR copies and
internal priming. Sierra's test is DEXSeq on six random splits of each group's cells; it gets the true counts, and its
directions are not judged. It needs R with DEXSeq.
"""

import argparse
import logging
import shutil
import subprocess
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from timing import UTRSWITCH, print_table, timed

from utrswitch.design.plan_file import read_plan
from utrswitch.files.result_tables import read_table
from utrswitch.settings.run import RunSettings
from utrswitch.steps.cells import sum_cells
from utrswitch.steps.changepoint import changepoint
from utrswitch.steps.coverage import extract_coverage
from utrswitch.steps.mdfdr import mdfdr
from utrswitch.steps.plan import plan_run
from utrswitch.steps.regions import make_regions

DROPLETS = "--protocol droplets --genes 1000 --depth 1000 --cells 600 --copies 2 --read-length 90 --insert 220,250"
CONTRASTS = """variable,reference,target
cell_type,,
cell_type,type1,type2
condition,control,treated
pseudotime,,
"""
KINDS = {
    "_vs_rest": "Type against the rest",
    "type2_vs_type1": "A pair of types",
    "_in_": "Conditions within a type",
    "_trend": "Pseudotime",
}
SIERRA = """suppressMessages(library(DEXSeq))
counts <- read.delim(commandArgs(TRUE)[1])
groups <- data.frame(condition = factor(rep(c("a", "b"), each = 6)))
set <- DEXSeqDataSet(as.matrix(counts[, -1]), groups, ~ sample + exon + condition:exon,
                     as.character(seq_len(nrow(counts))), counts$gene_id)
q <- perGeneQValue(DEXSeqResults(testForDEU(estimateDispersions(estimateSizeFactors(set)))))
writeLines(names(q)[q < 0.05])
"""


def simulated(folder, seed, options):
    """Kept for the next call, as per-sample files."""
    if not (folder / "regions.tsv").exists():
        timed(UTRSWITCH, "simulate", "--outdir", folder, "--seed", seed, *DROPLETS.split(), *options.split())
        for bam in folder.glob("samples/*.bam"):
            extract_coverage([bam], folder / "coverage" / f"{bam.stem}.parquet", RunSettings(assay="3prime"))
        make_regions(folder / "genes.gtf", folder / "regions.tsv")
    (folder / "contrasts.csv").write_text(CONTRASTS)
    return folder


def calls(folder, name, sheet, **options):
    """The steps of `run` that make the calls."""
    out, regions = folder / name, folder / "regions.tsv"
    shutil.rmtree(out, ignore_errors=True)
    settings = RunSettings(annotation=folder / "genes.gtf", fasta=folder / "genome.fa", threads=1, **options)
    plan_run(sheet, out / "plan.json", settings)
    sum_cells(out / "plan.json", out, settings, regions=regions, coverage=folder / "coverage")
    changepoint(out / "plan.json", out, settings, regions=regions, counts=out / "sites.tsv")
    contrasts = [contrast.id for contrast in read_plan(out / "plan.json").contrasts]
    mdfdr([out / contrast / "tests.parquet" for contrast in contrasts], out, settings)
    tables = {contrast: read_table(out / contrast / "switches.tsv") for contrast in contrasts}
    found = pd.concat(tables, names=["contrast"]).reset_index().query("call != 'none'")
    return found[["contrast", "gene_id", "call"]].drop_duplicates()


def truth_of(folder):
    truth = read_table(folder / "true_contrasts.tsv")
    pair = truth[truth["cell_type"].isin(["type1", "type2"]) & (truth["contrast"] == "type2_vs_rest")]
    return pd.concat([truth, pair.assign(contrast="type2_vs_type1")]).drop(columns="cell_type")


def judged(found, truth, method):
    found = found.merge(truth, how="left")
    is_true = found["call"] == found["direction"] if "call" in found else found["direction"].notna()
    kind = found["contrast"].map(lambda name: next(kind for part, kind in KINDS.items() if part in name))
    return found.assign(true=is_true, kind=kind, method=method)


def sierra_calls(folder, seed):
    cells = anndata.read_h5ad(folder / "true_cells.h5ad")
    kind, treated = cells.obs["cell_type"], cells.obs["sample"].str.startswith("treated")
    sides = {
        "type2_vs_type1": (kind == "type1", kind == "type2"),
        "treated_vs_control_in_type2": ((kind == "type2") & ~treated, (kind == "type2") & treated),
    }
    rng, found = np.random.default_rng(seed), []
    (folder / "sierra.R").write_text(SIERRA)
    for contrast, groups in sides.items():
        splits = [rows for group in groups for rows in np.array_split(rng.permutation(np.flatnonzero(group)), 6)]
        table = pd.DataFrame(np.vstack([cells.X[rows].sum(0) for rows in splits]).T, cells.var["gene_id"])
        table[table.index.duplicated(keep=False)].to_csv(folder / "splits.tsv", sep="\t")
        said = subprocess.run(["Rscript", "sierra.R", "splits.tsv"], cwd=folder, capture_output=True, check=True)
        found += [(contrast, gene) for gene in said.stdout.decode().split()]
    return pd.DataFrame(found, columns=["contrast", "gene_id"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--options", default="", help="further options of `utrswitch simulate`")
    parser.add_argument("--sierra", action="store_true")
    parser.add_argument("--workdir", type=Path, required=True, help="keep the simulations here, and use them again")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    found = []
    for seed in range(args.first_seed, args.first_seed + args.seeds):
        folder = simulated(args.workdir / f"seed{seed}{args.options.replace(' ', '')}", seed, args.options)
        truth, sheet, asked = truth_of(folder), folder / "samples.csv", folder / "contrasts.csv"
        for method, source in {"reads": "cells", "true counts": "counts"}.items():
            given = {source: folder / ("cells.csv" if source == "cells" else "true_cells.h5ad")}
            found.append(judged(calls(folder, source, sheet, contrasts=asked, **given), truth, method))
        if args.sierra:
            found.append(judged(sierra_calls(folder, seed), truth, "Sierra's test"))
    found = pd.concat(found)
    one_type = found[found["contrast"] == "treated_vs_control_in_type2"].assign(kind="Conditions within type2")
    tally = pd.concat([found.query("method != \"Sierra's test\" or kind == 'A pair of types'"), one_type])
    tally = tally.groupby(["kind", "method"], sort=False)["true"].agg(["sum", "size"]).sort_index()
    rows = [(*key, true, size - true, f"{1 - true / size:.1%}") for key, true, size in tally.itertuples()]
    print_table(["Contrast", "From", "True", "False", "False share"], rows)


if __name__ == "__main__":
    main()
