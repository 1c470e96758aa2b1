"""What each guard of the calibrated test buys: the same data tested with one guard off at a time.

    python benchmarks/guards.py --seeds 3 --data ../shared/data

Each guard is tried on clean data, where it can only cost, and on the scenario that it is for. With `--data`, it is
also tried on BrainSpan, with nothing planted and with planted losses, which takes a CPU minute a guard.
"""

import argparse
import logging
import tempfile
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import real_data
from timing import print_table
from validation import measure, simulated

from utrswitch.switching import learning
from utrswitch.switching.test import offsets, systematic, variation
from utrswitch.switching.test.systematic import SystematicError


def changed_splits(change):
    def region_splits(*arguments):
        splits, expected = offsets.region_splits(*arguments)
        return replace(splits, **change(splits)), expected

    return patch("utrswitch.switching.events.tandem.region_splits", region_splits)


GUARDS = {
    "Systematic error from gene bodies": (
        "gc",
        patch.object(learning, "learn_systematic", lambda *_: SystematicError()),
    ),
    "Its heavy tail": ("uneven_decay", patch.object(SystematicError, "spreads", np.ones((1, 2)))),
    "The gene's own body": (
        "uneven_decay",
        patch.object(offsets, "decay_surprise", lambda binned, _: np.ones(len(binned))),
    ),
    "Doubt in the isoforms' shares": ("degraded", changed_splits(lambda splits: {"doubts": splits.doubts[1:]})),
    "Doubt in unchecked corrections": ("unspliced", patch.object(offsets, "CORRECTION_DOUBT", 0)),
    "The least error": ("cohort", patch.object(systematic, "LEAST_ERROR", 0)),
    "The bound for a neighbour's reads": ("hidden_neighbours", changed_splits(lambda _: {"rivals": ()})),
    "A noise level for each library": ("outlier", patch.object(variation, "_with_multipliers", lambda own, *_: own)),
    "Variance at the usage between the sides": (
        "unequal_variation",
        patch.object(variation.Variation, "extra_between_sides", lambda own, splits, _: own.extra(splits)),
    ),
    "Hidden factors": ("hidden_batch+counts", patch.object(learning, "find_factors", lambda *_: [])),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--genes", type=int, default=2000)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=401)
    parser.add_argument("--guards", default="", help="only those whose title has these words")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--workdir", type=Path, help="keep the simulations here, and use them again")
    args, known = parser.parse_args(), {}
    logging.disable(logging.WARNING)

    def calls(name, title, without):
        if (name, title) not in known:
            seeds = range(args.first_seed, args.first_seed + args.seeds)
            with without:
                if name == "brainspan":
                    with tempfile.TemporaryDirectory() as work:
                        rows = list(real_data.brainspan(args.data, Path(work)))
                    known[name, title] = f"{sum(row[2] for row in rows)}; " + ", ".join(row[4] for row in rows)
                else:
                    cases = pd.DataFrame(measure(name, simulated(name, args.genes, seed, workdir)) for seed in seeds)
                    known[name, title] = f"{cases['false_calls'].mean():.1f} / {cases['true_calls'].mean():.0f}"
        return known[name, title]

    with tempfile.TemporaryDirectory() as scratch:
        workdir, rows = args.workdir or Path(scratch), []
        for title, (scenario, without) in GUARDS.items():
            if args.guards in title:
                names = scenario, "clean", *["brainspan"] * bool(args.data)
                pairs = (f"{calls(name, '', nullcontext())} -> {calls(name, title, without)}" for name in names)
                rows.append([title, scenario, *pairs])
    header = ["Guard", "Scenario", "False / true calls, with -> without", "The same on clean data"]
    print_table(header + ["BrainSpan: null calls; false share with losses"] * bool(args.data), rows)


if __name__ == "__main__":
    main()
