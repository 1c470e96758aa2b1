"""Several sites, middle sites, last exons and intronic cleavage, on simulations with look-alikes planted as decoys.

    python benchmarks/events.py --seeds 3

Well covered means 100 fragments a kb in a library. A large change is one of 0.3 or more in usage.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import pandas as pd
from validation import analyse, simulated

from utrswitch.files.result_tables import read_table
from utrswitch.simulate.score import judge_calls, read_truth

WELL_COVERED, LARGE = 100, 0.3


def outcome(name, genes, seed, workdir):
    """The truth, with what was found for each gene; and the calls, judged."""
    folder = simulated(name, genes, seed, workdir)
    contrast, truth = analyse(name, folder), read_truth(folder / "truth.tsv")
    calls = judge_calls(read_table(contrast / "switches.tsv"), truth)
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
    parser.add_argument("--parts", default="events,sites,ends")
    parser.add_argument("--workdir", type=Path, help="keep the simulations here, and use them again")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:

        def run(name):
            seeds = range(args.first_seed, args.first_seed + args.seeds)
            found = [outcome(name, args.genes, seed, args.workdir or Path(scratch)) for seed in seeds]
            return [pd.concat(tables, ignore_index=True) for tables in zip(*found, strict=True)]

        for part in args.parts.split(","):
            {"events": events, "sites": sites, "ends": ends}[part](run)


def events(run):
    (truth, calls), (middle, middle_calls) = run("events"), run("middle_sites")
    print("\n| Event | Calls | False share | Large, well-covered changes | Found |\n" + "| --- " * 5 + "|")
    kinds = {
        "tandem": ["tandem"],
        "last_exon": ["last_exon", "utr_intron"],
        "intronic": ["intronic", "hidden_intronic"],
    }
    rows = [(event, calls[calls["event"] == event], truth[truth["kind"].isin(own)]) for event, own in kinds.items()]
    for event, own, genes in [*rows, ("tandem, among middle sites", middle_calls, middle[middle["kind"] == "middle"])]:
        large = genes[genes["well_covered"] & (genes["delta_usage"].abs() >= LARGE)]
        false = (own["verdict"] != "true").mean()
        print(f"| {event} | {len(own)} | {false:.3f} | {len(large)} | {large['found'].mean():.2f} |", flush=True)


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
