"""The calibrated test on simulations with known truth: false share, power, sites, and null p-values.

    python benchmarks/validation.py --scenarios all --genes 2000 --seeds 5 --sketch --figures docs/figures

A name joins scenarios of the simulator and variants of the run with "+", as in gc+fasta, hidden_batch+counts+4v4 or
degraded+tracks. "Best cut-off" is the most true calls that any cut-off on the p-values gives with at most 5% false.
All kinds of switch are tested, as by default. The figures are of tandem calls, but for the column on the others.
A case of 2,000 genes costs about 4 CPU seconds; `--workdir` keeps the simulations, which saves half of that.
"""

import argparse
import logging
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import sketch

from utrswitch.files.result_tables import read_table
from utrswitch.results.isoforms import SPLICED_EVENTS
from utrswitch.settings.run import RunSettings
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.settings.switching import CallSettings
from utrswitch.simulate.score import judge_calls, read_truth, score
from utrswitch.steps.changepoint import changepoint
from utrswitch.steps.coverage import extract_coverage
from utrswitch.steps.mdfdr import call_switches, mdfdr
from utrswitch.steps.plan import plan_run
from utrswitch.steps.regions import make_regions
from utrswitch.steps.simulate import simulate
from utrswitch.switching.test.tables import read_tests

POWER = ("clean", "degraded", "global_shortening", "real_libraries", "one_v_one")
BATCHES = tuple(
    f"hidden_batch{kind}{size}{blocked}"
    for kind in ("", "+counts")
    for size in ("", "+4v4", "+10v10")
    for blocked in ("", "+blocked")
)
ALL = (
    *POWER,
    *("null", "single_end", "noisy", "donors", "hundred_pairs", "three_sites", "close_sites", "long_ends"),
    *("long_ends_unspliced", "short_ends", "unspliced", "dna", "neighbours", "hidden_neighbours", "hidden_ends"),
    *("facing", "silenced"),
    *("hidden_batch", "hidden_batch+counts", "hidden_batch+global_shortening+one_way", "fade", "gc", "gc+fasta"),
    *("outlier", "swapped", "duplicates", "cohort", "curved_decay", "uneven_decay", "unequal_variation"),
    *("insert_sizes", "insert_sizes+forward", "one_v_one+null", "one_v_one+degraded", "one_v_one+global_shortening"),
    *("clean+unstranded", "clean+tracks", "degraded+tracks", "clean+counts"),
)
SUITES = {"all": ALL, "power": POWER, "batches": BATCHES}
RUN_ONLY = {"atlas", "published", "blocked"}  # variants that can share a simulation
SIMULATED_AS = {
    "tracks": {"format": "bigwig", "track_scale": (1.0, 0.037, 12.5), "library_type": "unstranded"},
    "counts": {"format": "counts"},
    "fasta": {"skip_genome": False},
    "4v4": {"replicates": (4,)},
    "10v10": {"replicates": (10,)},
    "tenth": {"hidden_batch": 0.1},
    "third": {"hidden_batch": 0.33},
    "one_way": {"batch_shortening": 1.0},
    "unstranded": {"library_type": "unstranded"},
    "forward": {"library_type": "forward", "single_end": True},
}
LEVELS = (0.01, 0.025, 0.05, 0.1, 0.2)
MOST_PAIRED_GENES = 600  # for a hundred pairs, which would otherwise take most of the time


def simulated(name, genes, seed, workdir):
    """Simulate a case, unless the work folder already has it."""
    words = [word for word in name.split("+") if word not in RUN_ONLY]
    folder = workdir / f"{'+'.join(words)}.{genes}.{seed}"
    if not (folder / "regions.tsv").exists():
        scenarios = [word for word in words if word not in SIMULATED_AS]
        options = {"genes": min(genes, MOST_PAIRED_GENES) if "hundred_pairs" in words else genes, "seed": seed}
        options |= {"format": "coverage", "skip_genome": True, "threads": 1}
        settings = SimulationSettings(scenario=scenarios, **options)
        changes = {key: value for word in words for key, value in SIMULATED_AS.get(word, {}).items()}
        simulate(folder, SimulationSettings(**vars(settings) | changes | {"scenario": ()}))
        make_regions(folder / "genes.gtf", folder / "regions.tsv")
    return folder


def analyse(name, folder):
    """Run the steps, and return the contrast's folder."""
    words, results = name.split("+"), folder / f"results.{name}"
    settings = RunSettings(
        annotation=folder / "genes.gtf",
        counts=folder / "counts.tsv" if "counts" in words else None,
        blocking=("donor",) * ("donor" in pd.read_csv(folder / "samples.csv")) + ("batch",) * ("blocked" in words),
        fasta=folder / "genome.fa" if "fasta" in words else None,
        polya_sites=folder / "atlas.bed" if "atlas" in words else None,
        method="published" if "published" in words else "calibrated",
        threads=1,
    )
    plan = plan_run(folder / "samples.csv", results / "plan.json", settings)
    coverage = None if settings.counts else folder / "samples"
    for sample in plan.samples if "tracks" in words else ():
        extract_coverage([Path(file) for file in sample.files], coverage / f"{sample.file_name}.parquet", settings)
    inputs = {"regions": folder / "regions.tsv", "coverage": coverage, "counts": settings.counts}
    changepoint(results / "plan.json", results, settings, **inputs)
    contrast = results / plan.contrasts[0].id
    mdfdr([contrast / "tests.parquet"], results, settings)
    return contrast


def best_cut_off(switches, truth):
    ranked = switches.dropna(subset="p_value").sort_values("p_value")
    ranked = ranked[["gene_id", "event"]].assign(call=np.where(ranked["odds_ratio"] < 1, "shortened", "lengthened"))
    found = np.cumsum(judge_calls(ranked[: len(ranked) // 2 + 50], truth)["verdict"].to_numpy() == "true")
    return found[found >= 0.95 * np.arange(1, len(found) + 1)].max(initial=0)


def run_case(name, genes, seed, workdir, with_sketch, with_curve):
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        return measure(name, simulated(name, genes, seed, workdir or Path(scratch)), with_sketch, with_curve)


def measure(name, folder, with_sketch=False, with_curve=False):
    contrast, truth = analyse(name, folder), read_truth(folder / "truth.tsv")
    switches = read_table(contrast / "switches.tsv")
    others = switches["event"].isin(SPLICED_EVENTS)
    found = {"name": name, "others": score(switches[others], truth).false_calls}
    switches = switches[~others]
    found |= {**vars(score(switches, truth)), "best": best_cut_off(switches, truth)}
    steady = switches["gene_id"].isin(truth["gene_id"][truth["direction"] == "none"])
    found["null_p"] = switches["p_value"][steady].dropna().to_numpy()
    tests, _, method = read_tests(contrast / "tests.parquet")
    tests = tests[~tests["event"].isin(SPLICED_EVENTS)]
    found["curve"] = np.array(
        [score(call_switches(tests, method, CallSettings(alpha=a)), truth).false_share for a in LEVELS * with_curve]
    )
    if with_sketch and not {"one_v_one", "hundred_pairs", "tracks", "counts"} & set(name.split("+")):
        theirs = score(sketch.sketch_calls(sketch.load_counts(folder)), truth)
        found |= {"sketch_false": theirs.false_calls, "sketch_true": theirs.true_calls}
    return found


def table_row(name, cases):
    mean, null_p = cases.mean(numeric_only=True), np.concatenate(list(cases["null_p"]))
    theirs = f"{mean.sketch_false:.1f} / {mean.sketch_true:.0f}" if "sketch_true" in mean else ""
    cells = [
        name,
        f"{mean.switching:.0f}",
        f"{mean.false_calls:.1f} / {mean.true_calls:.0f}",
        f"{mean.false_share:.3f}",
        f"{mean.others:.1f}",
        f"{mean.best:.0f} ({mean.true_calls / mean.best:.0%})" if mean.best else "",
    ]
    cells += [theirs, " / ".join(f"{(null_p < level).mean() / level:.1f}" for level in (0.05, 0.01, 0.001))]
    cells += [
        f"{mean.site_near:.2f}",
        f"{mean.interval_cover:.2f}",
        f"{mean.interval_width:.0f}",
        f"{mean.delta_error:.3f}",
    ]
    return "| " + " | ".join(cells).replace("nan", "") + " |"


def draw(cases, folder):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4.2), layout="constrained")
    qq, fdr = figure.subplots(1, 2)
    for name, group in cases.groupby("name", sort=False):
        style = {"color": "#0072B2", "lw": 2, "zorder": 3} if name == "clean" else {"color": "#999999", "lw": 0.7}
        null_p = np.sort(np.concatenate(list(group["null_p"])))
        qq.plot(-np.log10((np.arange(len(null_p)) + 0.5) / len(null_p)), -np.log10(null_p), **style)
        if group["switching"].any():
            fdr.plot(LEVELS, np.mean(list(group["curve"]), axis=0), **style)
    for axes, top in ((qq, 4.5), (fdr, LEVELS[-1])):
        axes.plot([0, top], [0, top], color="black", ls="--", lw=1)
    qq.set(xlabel="Expected -log10 p", ylabel="Observed -log10 p", title="Genes that do not switch")
    fdr.set(
        xticks=(0, 0.05, 0.1, 0.15, 0.2),
        xlabel="Nominal FDR",
        ylabel="False or wrong-way share",
        title="A line a scenario; clean data in blue",
    )
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / "validation.png", dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--scenarios", default="clean,null,degraded", help="names separated by commas; or all, power or batches"
    )
    parser.add_argument("--genes", type=int, default=2000)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--sketch", action="store_true", help="also run the prototype test, as a baseline")
    parser.add_argument("--figures", type=Path, help="folder for the QQ and FDR plots")
    parser.add_argument("--workdir", type=Path, help="keep the simulations here, and use them again")
    args = parser.parse_args()
    names = SUITES.get(args.scenarios) or args.scenarios.split(",")
    print(
        "| Scenario | Switching | False / true calls | False share | False, other kinds | Best cut-off (share made) "
        "| Prototype "
        "| Null p below 0.05 / 0.01 / 0.001, over expected | Site within 50 nt | Interval cover | Width "
        "| Delta error |\n" + "| --- " * 12 + "|"
    )
    with ProcessPoolExecutor(args.jobs) as pool:
        shared = args.workdir, args.sketch, bool(args.figures)
        seeds = range(args.first_seed, args.first_seed + args.seeds)
        cases = []
        for name in names:  # one at a time, since variants share a simulation
            futures = [pool.submit(run_case, name, args.genes, seed, *shared) for seed in seeds]
            cases.append(pd.DataFrame([future.result() for future in futures]))
            print(table_row(name, cases[-1]), flush=True)
    if args.figures:
        draw(pd.concat(cases), args.figures)


if __name__ == "__main__":
    main()
