"""Last exons, intronic cleavage, several sites and middle sites, on simulations with look-alikes planted as decoys.

    python benchmarks/events.py --seeds 3
    python benchmarks/events.py --parts nulls --data ../shared/data
    python benchmarks/events.py --parts speed --gene-models refFlat.txt.gz

Well covered means 100 fragments a kb in a library. A large change is one of 0.3 or more in usage. A call is true only
if it has the right kind and direction.
"""

import argparse
import logging
import tempfile
import time
from itertools import combinations
from pathlib import Path

import pandas as pd
from real_data import compare, read
from validation import analyse, simulated

from utrswitch.files.result_tables import read_table
from utrswitch.settings.run import RunSettings
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.settings.switching import EVENTS
from utrswitch.simulate.score import judge_calls, read_truth
from utrswitch.steps.regions import make_regions
from utrswitch.steps.run import run as run_all
from utrswitch.steps.simulate import simulate

WELL_COVERED, LARGE = 100, 0.3


def outcome(name, genes, seed, workdir):
    """The truth, with what was found for each gene; and the calls, judged."""
    folder = simulated(name, genes, seed, workdir)
    contrast, truth = analyse(name, folder), read_truth(folder / "truth.tsv")
    calls = judge_calls(read_table(contrast / "switches.tsv"), truth)
    calls["verdict"] = calls["verdict"].where(
        calls["event"] == calls["gene_id"].map(truth.set_index("gene_id")["event"]), "false"
    )
    segments = read_table(contrast / "segments.tsv").query("region_id.str.count(':') == 1")
    truth["found"] = truth["gene_id"].isin(calls["gene_id"][calls["verdict"] == "true"])
    truth["sites_found"] = truth["gene_id"].map(segments.groupby("gene_id").size())
    truth["well_covered"] = truth["fragments_per_kb"] >= WELL_COVERED
    return truth.assign(seed=seed), calls


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--genes", type=int, default=2000)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--parts", default="events,middle,sites,ends")
    parser.add_argument("--workdir", type=Path, help="keep the simulations here, and use them again")
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    parser.add_argument("--gene-models", type=Path, help="a human annotation, for the part `speed`")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:

        def run(name):
            seeds = range(args.first_seed, args.first_seed + args.seeds)
            found = [outcome(name, args.genes, seed, args.workdir or Path(scratch)) for seed in seeds]
            return [pd.concat(tables, ignore_index=True) for tables in zip(*found, strict=True)]

        for part in args.parts.split(","):
            if part == "nulls":
                nulls(args.data, Path(scratch))
            elif part == "speed":
                speed(args.gene_models, args.workdir or Path(scratch))
            else:
                {"events": events, "middle": middle, "sites": sites, "ends": ends}[part](run)


def header(*names):
    print("\n| " + " | ".join(names) + " |\n" + "| --- " * len(names) + "|")


def false_and_found(calls, genes):
    large = genes[genes["well_covered"] & (genes["delta_usage"].abs() >= LARGE)]
    return f"{len(calls)} | {(calls['verdict'] != 'true').mean():.3f} | {len(large)} | {large['found'].mean():.2f}"


def events(run):
    header("From", "Event", "Calls", "False share", "Large, well-covered changes", "Found")
    for source, suffix in (("alignments", ""), ("tracks", "+tracks")):
        truth, calls = run("look_alikes" + suffix)
        hidden = truth["kind"] == "hidden_last_exon"
        for event in EVENTS:
            figures = false_and_found(calls[calls["event"] == event], truth[(truth["event"] == event) & ~hidden])
            print(f"| {source} | {event} | {figures} |")
        own = calls[(calls["kind"] == "hidden_last_exon") & (calls["event"] == "last_exon")]
        print(f"| {source} | last_exon, unannotated | {false_and_found(own, truth[hidden])} |", flush=True)


def middle(run):
    truth, calls = run("middle_sites")
    header("Event", "Calls", "False share", "Large, well-covered changes", "Found")
    print(f"| tandem, among middle sites | {false_and_found(calls, truth[truth['kind'] == 'middle'])} |", flush=True)


def nulls(data, work):
    """Every even split of each group of replicates, with all kinds on."""
    header("Libraries", "Splits", *(f"With a call: {event}" for event in EVENTS))
    for name, annotation, sheets in (
        ("cerebellum_null", "*.gtf.gz", ["samples.csv"]),
        ("zebrafish_chr1", "*.gtf*", ["samples.csv"]),
        ("brainspan_chr21", "*.gtf", ["samples.csv", "samples_A1C.csv"]),
    ):
        make_regions(next((data / name).glob(annotation)), work / "regions.tsv")
        kinds = []
        for sheet in sheets:
            samples = pd.read_csv(data / name / sheet)
            for _, group in samples.groupby("condition") if len(samples) > 2 else [("", samples)]:
                names = list(group["sample"])
                for sample, file in zip(names, group["bam" if "bam" in group else "coverage"], strict=True):
                    read(work, sample, data / name / file)
                for rest in combinations(names[1:], len(names) // 2 - 1):
                    switches = compare(work, [names[0], *rest], [n for n in names[1:] if n not in rest])
                    kinds.append(set(switches["event"][switches["call"] != "none"]))
        counts = " | ".join(str(sum(event in called for called in kinds)) for event in EVENTS)
        print(f"| {name} | {len(kinds)} | {counts} |", flush=True)


def speed(gene_models, work):
    """CPU time of a whole run from per-sample files, which leaves out the scan that both would share."""
    folder, options = work / "human", {"format": "coverage", "skip_genome": True, "threads": 1}
    if not (folder / "samples.csv").exists():
        simulate(
            folder, SimulationSettings(genes=20_000, depth=600, gene_models=gene_models, unspliced=(0.01,), **options)
        )
    options = {"annotation": gene_models, "skip_assembly_check": True, "skip_report": True, "threads": 1}
    header("Events", "CPU seconds")
    for kinds in (("tandem",), EVENTS) * 2:  # the first round may include compiling
        with tempfile.TemporaryDirectory(dir=work) as results:
            start = time.process_time()
            run_all(folder / "samples.csv", Path(results) / "results", RunSettings(events=kinds, **options))
            print(f"| {', '.join(kinds)} | {time.process_time() - start:.1f} |", flush=True)


def sites(run):
    print(
        "\n| Given | Two-site genes with no extra site | Well-covered three-site genes counted right |\n"
        + "| --- " * 3
        + "|"
    )
    for given, name in (("reads alone", "three_sites"), ("genome and atlas", "three_sites+fasta+atlas")):
        truth = run(name)[0].dropna(subset="sites_found")
        two, three = truth[truth["site_count"] == 2], truth[(truth["site_count"] == 3) & truth["well_covered"]]
        print(
            f"| {given} | {(two['sites_found'] <= 2).mean():.3f} | {(three['sites_found'] == 3).mean():.2f} |",
            flush=True,
        )


def ends(run):
    print("\n| Library | True calls with the full annotation | Of those, with ends cut short |\n" + "| --- " * 3 + "|")
    for library, suffix in (("stranded", ""), ("unstranded", "+unstranded")):
        full, short = run("clean" + suffix)[0], run("short_ends" + suffix)[0]
        print(f"| {library} | {full['found'].sum()} | {short['found'][full['found']].mean():.2f} |", flush=True)


if __name__ == "__main__":
    main()
