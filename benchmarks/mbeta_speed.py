"""CPU time of the mBeta test beside edgeR's on one table, and time and memory of the whole command on a large one."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from mbeta_common import run_edger, run_mbeta
from timing import UTRSWITCH, print_table, timed

from utrswitch.simulate.count_tables import CountScenario, simulate_counts
from utrswitch.sites.count_table import read_counts

JURKAT = Path(__file__).resolve().parents[2] / "shared/data/count_tables/jurkat_pas.tsv"
REPEATS = 5


def in_process(jurkat: Path, workdir: Path) -> list[list[str]]:
    """From a matrix in memory to p-values, normalisation and null simulations included. Medians, on one thread."""
    if jurkat.exists():
        samples = [f"Jurk.{group}.{replicate}" for group in ("NS", "48h") for replicate in "ABC"]
        name, counts = "Jurkat", read_counts(jurkat, samples).counts
    else:
        name, counts = "Simulated", simulate_counts(CountScenario(features=13_409), 1).counts
    ours, theirs = [], []
    for _ in range(REPEATS):
        start = time.process_time()
        run_mbeta(counts, np.arange(6) >= 3)
        ours.append(time.process_time() - start)
        theirs.append(run_edger([counts], workdir, reuse=False)[0]["seconds"][0])
    mine, edger = np.median(ours), np.median(theirs)
    return [[f"{name}, {len(counts):,} by 6", f"{mine:.2f}", f"{edger:.2f}", f"{edger / mine:.1f}"]]


def write_large_table(workdir: Path, sites: int) -> None:
    counts, target, _ = simulate_counts(CountScenario(features=sites, replicates=(12, 12)), 1)
    names = [f"s{index:02}" for index in range(len(target))]
    rows = np.arange(sites)
    features = pd.DataFrame(
        {"site": rows, "gene_id": rows // 4, "chrom": "1", "strand": "+", "position": 1 + 99 * rows}
    )
    features.join(pd.DataFrame(counts, columns=names)).to_csv(workdir / "large.tsv", sep="\t", index=False)
    sheet = {"sample": names, "condition": np.where(target, "treated", "control"), "donor": [*"abcdefghijkl"] * 2}
    pd.DataFrame(sheet).to_csv(workdir / "large.csv", index=False)


def whole_command(workdir: Path, sites: int, *options: str) -> list[str]:
    paths = ["--input", workdir / "large.csv", "--counts", workdir / "large.tsv", "--outdir", workdir / "large"]
    wall, cpu, megabytes = timed(UTRSWITCH, "mbeta", "--quiet", *paths, *options)
    return [" ".join([f"{sites:,} by 24", *options]), f"{wall:.1f}", f"{cpu:.1f}", f"{megabytes / 1000:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path, default=Path(tempfile.gettempdir()) / "utrswitch-mbeta")
    parser.add_argument("--jurkat", type=Path, default=JURKAT, help="without it, a table of its size is simulated")
    parser.add_argument("--sites", type=int, default=200_000)
    options = parser.parse_args()
    print_table(
        ["In process", "mBeta, CPU s", "edgeR, CPU s", "Times as fast"], in_process(options.jurkat, options.workdir)
    )
    write_large_table(options.workdir, options.sites)
    rows = [whole_command(options.workdir, options.sites, *extra) for extra in ((), ("--blocking", "donor"))]
    print_table(["Whole command", "Wall s", "CPU s", "Peak GB"], rows)


if __name__ == "__main__":
    main()
