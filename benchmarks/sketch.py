"""A baseline for the calibrated test: the prototype in ../shared/prototypes, run on a simulated folder.

    python benchmarks/sketch.py --scenarios clean,degraded --genes 800 --seeds 3

The prototype is loaded from where it lies. It is given each gene's annotated last exon, and the exons before it.
"""

import argparse
import importlib.util
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.coverage.library import Contig, Library
from utrswitch.coverage.sample_file import read_header
from utrswitch.settings.scenarios import SCENARIOS
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.score import read_truth, score
from utrswitch.stats.fdr import benjamini_hochberg
from utrswitch.steps.simulate import simulate

PROTOTYPE = Path(__file__).resolve().parents[2] / "shared" / "prototypes" / "replicate_test.py"
MIN_READS = 20
RAMP = 300  # no fragment can end in a transcript's first bases


@dataclass
class Counts:
    """The genes with enough reads. Matrices are samples by positions, 5' to 3'."""

    truth: pd.DataFrame
    last_exons: list[np.ndarray]
    bodies: list[np.ndarray]
    treated: np.ndarray
    design: np.ndarray


def load_counts(folder: Path, coverage: Path | None = None) -> Counts:
    """`folder` was simulated with format="coverage", or `coverage` holds the per-sample files of its BAMs."""
    sheet, truth = pd.read_csv(folder / "samples.csv"), read_truth(folder / "truth.tsv")
    strandedness = json.loads((folder / "simulation.json").read_text())["settings"]["library_type"]
    libraries = [
        _library((coverage or folder / "samples") / f"{name}.parquet", strandedness) for name in sheet["sample"]
    ]
    treated = (sheet["condition"] == "treated").to_numpy()
    positions = _transcript_positions(folder / "genes.gtf")
    kept, last_exons, bodies = [], [], []
    for (chrom, strand), genes in truth.groupby(["chrom", "strand"]):
        wanted = [np.concatenate(positions[gene]) for gene in genes["gene_id"]]
        counts = np.array([_counts_at(library, chrom, strand, np.concatenate(wanted)) for library in libraries])
        for row, matrix in zip(
            genes.index, np.split(counts, np.cumsum([len(each) for each in wanted])[:-1], 1), strict=True
        ):
            body, last_exon = np.split(matrix, [-len(positions[truth["gene_id"][row]][-1])], axis=1)
            if min(last_exon[treated].sum(), last_exon[~treated].sum()) >= MIN_READS:
                kept.append(row)
                last_exons.append(last_exon)
                bodies += [body[:, RAMP:]] if body.shape[1] > 2 * RAMP else []
    blocks = pd.get_dummies(sheet["donor"]).to_numpy(float) if "donor" in sheet else np.ones(len(sheet))
    return Counts(
        truth.loc[kept].reset_index(drop=True), last_exons, bodies, treated, np.column_stack([blocks, treated])
    )


def _library(path: Path, strandedness: str) -> Library:
    header = read_header(path)
    contigs = {name: Contig(number, size) for number, (name, size) in enumerate(header.contigs.items())}
    return Library(
        name=path.stem,
        path=path,
        contigs=contigs,
        strandedness=strandedness,
        paired=header.paired,
        read_length=header.read_length,
        fragment_length=header.fragment_length,
        umis=False,
        read_area=None,
        qc={},
    )


def _counts_at(library: Library, chrom: str, strand: str, positions: np.ndarray) -> np.ndarray:
    ends = library.read(chrom).fragment_ends(strand)
    return np.bincount(ends.position, ends.count, positions.max() + 1)[positions].astype(np.int32)


def _transcript_positions(gtf: Path) -> dict[str, list[np.ndarray]]:
    """The positions of each exon of each gene's first transcript. The simulator lists exons from 5' to 3'."""
    positions = {}
    for line in gtf.read_text().splitlines():
        _, _, feature, start, end, _, strand, _, attributes = line.split("\t")
        if feature == "exon" and (words := attributes.split('"'))[7].endswith(".1"):
            positions.setdefault(words[1], []).append(
                np.arange(int(start) - 1, int(end))[:: 1 if strand == "+" else -1]
            )
    return positions


def _prototype():
    spec = importlib.util.spec_from_file_location("replicate_test", PROTOTYPE)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _table(counts: Counts, p_values: np.ndarray, effects: np.ndarray, alpha: float) -> pd.DataFrame:
    call = np.where(benjamini_hochberg(p_values) <= alpha, np.where(effects < 0, "shortened", "lengthened"), "none")
    return pd.DataFrame({"gene_id": counts.truth["gene_id"], "p_value": p_values, "call": call})


def sketch_calls(counts: Counts, alpha: float = 0.05, correct_bias: bool = True) -> pd.DataFrame:
    """A table that `utrswitch.simulate.score.score` takes. The prototype needs replicates."""
    prototype = _prototype()
    table = _table(
        counts, *prototype.switch_p_values(counts.last_exons, counts.bodies, counts.design, correct_bias), alpha
    )
    called = zip(counts.last_exons, table["call"] != "none", strict=True)
    offset = np.array([prototype.site(matrix, counts.treated) if is_called else np.nan for matrix, is_called in called])
    return table.assign(site=counts.truth["last_exon_start"] + offset * np.where(counts.truth["strand"] == "+", 1, -1))


def told_site_calls(counts: Counts, alpha: float = 0.05) -> pd.DataFrame:
    """The same test at one cut: the true site, or the middle of a gene that has only one."""
    prototype = _prototype()
    offsets = iter(abs(counts.truth["site"] - counts.truth["last_exon_start"]))

    def at_true_site(matrix, bias):
        offset = next(offsets)
        cut = [0, int(offset) + 1 if offset < matrix.shape[1] - 1 else matrix.shape[1] // 2]
        seen = np.add.reduceat(matrix, cut, axis=1)
        expected = np.add.reduceat(prototype.null_profiles(matrix, bias), cut, axis=1) + 1e-9
        drift = np.diff(np.log(expected))
        distal = (seen[:, 1].sum() + 0.5) / (seen.sum() + 1)
        variance = 1 / ((seen.sum(axis=1, keepdims=True) + 1) * distal * (1 - distal))
        return np.diff(np.log(seen + 0.5)) - drift + drift.mean(), variance, np.ones(1)

    prototype.prepare = at_true_site
    return _table(counts, *prototype.switch_p_values(counts.last_exons, counts.bodies, counts.design), alpha)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scenarios", default="clean,null,degraded", help="names separated by commas, or all")
    parser.add_argument("--genes", type=int, default=2000)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--workdir", type=Path)
    args = parser.parse_args()
    tests = {"Prototype": sketch_calls, "Told the site": told_site_calls}
    print(
        "| Scenario | Switching | " + " | ".join(f"{name}: false / true" for name in tests) + " | Site within 50 nt |"
    )
    print("| --- " * (len(tests) + 3) + "|")
    for scenario in (
        [name for name in SCENARIOS if name != "one_v_one"] if args.scenarios == "all" else args.scenarios.split(",")
    ):
        scores = []
        for seed in range(1, args.seeds + 1):
            with tempfile.TemporaryDirectory(dir=args.workdir) as scratch:
                common = {"genes": args.genes, "seed": seed, "format": "coverage", "skip_genome": True}
                simulate(folder := Path(scratch), SimulationSettings(scenario=scenario, **common))
                counts, truth = load_counts(folder), read_truth(folder / "truth.tsv")
            scores += [{"test": name, **vars(score(test(counts), truth))} for name, test in tests.items()]
        mean = pd.DataFrame(scores).groupby("test", sort=False).mean()
        cells = " | ".join(f"{row.false_calls:.1f} / {row.true_calls:.1f}" for row in mean.itertuples())
        print(f"| {scenario} | {mean.switching.iloc[0]:.0f} | {cells} | {mean.site_near.iloc[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
