"""A whole-transcriptome run: is enrichment fooled by expression, and what do the report and the exports cost?"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import UTRSWITCH, print_table, timed

from utrswitch.files.result_tables import read_table
from utrswitch.results.reader import Results

SETS_OF_A_KIND = 300


def write_sets(switches: pd.DataFrame, planted: Path, path: Path) -> None:
    """The simulator's planted set, and sets chosen with no regard to switching."""
    rng = np.random.default_rng(1)
    tested = switches[switches["status"] == "tested"].drop_duplicates("gene_id")
    depth, length = tested["reads_reference"] + tested["reads_target"], tested["end"] - tested["start"]
    lines = [line for line in planted.read_text().splitlines() if line.startswith("PLANTED")]
    for kind, score in {"deep": depth, "long": length, "random": None}.items():
        for number in range(SETS_OF_A_KIND):
            pool = tested if score is None else tested[score >= score.quantile(rng.choice([0.7, 0.9, 0.97]))]
            genes = rng.choice(pool["gene_name"], min(len(pool), rng.integers(20, 400)), replace=False)
            lines.append("\t".join([f"{kind}_{number}", "", *genes]))
    path.write_text("\n".join(lines) + "\n")


def show_enrichment(results: Path, contrast: str, sets: Path):
    rows = []
    for test in "hypergeometric", "corrected":
        cost = timed(UTRSWITCH, "enrich", "--results", results, "--gene-sets", sets, "--enrichment-test", test)
        table = read_table(results / contrast / "enrichment.tsv")
        kind = table["gene_set"].str.split("_").str[0]
        called = [table["gene_set"][(kind == name) & (table["q_value"] <= 0.05)] for name in ("deep", "long", "random")]
        small = (table["p_value"][kind != "PLANTED"] < 0.05).mean()
        rows.append([test, table["gene_set"][0], *(names.nunique() for names in called), f"{small:.1%}"])
    kinds = [f"{name} sets called, of {SETS_OF_A_KIND}" for name in ("Deep", "Long", "Random")]
    print_table(["Test", "First set", *kinds, "Null p-values under 0.05"], rows)
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path, help="A run found here is used again.")
    parser.add_argument("--genes", type=int, default=20_000)
    parser.add_argument("--conditions", type=int, default=2)
    options = parser.parse_args()
    workdir = options.workdir or Path(tempfile.mkdtemp())
    data, results, contrast = workdir / "data", workdir / "results", "treated_vs_control"
    if not (results / "run.json").exists():
        size = "--genes", options.genes, "--conditions", options.conditions, "--depth", 300
        timed(UTRSWITCH, "simulate", "--outdir", data, "--format", "coverage", "--skip-genome", *size)
        inputs = "--input", data / "samples.csv", "--annotation", data / "genes.gtf"
        timed(UTRSWITCH, "run", *inputs, "--outdir", results, "--skip-report")
    switches = Results(results).switch_tables[contrast]
    print(f"{len(switches):,} regions, {(switches['call'] != 'none').sum():,} calls.\n")
    write_sets(switches, data / "sets.gmt", workdir / "sets.gmt")
    costs = {"enrich": show_enrichment(results, contrast, workdir / "sets.gmt")}
    costs["export"] = timed(UTRSWITCH, "export", "--results", results, "--polya-sites", data / "atlas.bed")
    costs["report"] = timed(UTRSWITCH, "report", "--results", results)
    rows = [[step, f"{cost.wall:.1f}", f"{cost.cpu:.1f}", f"{cost.megabytes:.0f}"] for step, cost in costs.items()]
    print_table(["Step", "Wall (s)", "CPU (s)", "Memory (MB)"], rows)
    print(f"report.html is {(results / 'report.html').stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
