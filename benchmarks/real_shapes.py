"""Fits the figures that the simulator's --ramp and --texture take from real libraries.

    python benchmarks/real_shapes.py --data ../shared/data

The density of fragment ends at d nt before a site is taken as 1 + (height - 1) exp(-d / reach). A track's ramp also
depends on the length of the fragments, so that is fitted with it. Spread is that of log height between libraries.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from real_sites import SETS
from scipy import optimize, special

import utrswitch
from utrswitch.settings.run import RunSettings
from utrswitch.simulate.fragments import INSERT_SPREAD
from utrswitch.steps.changepoint_inputs import Inputs
from utrswitch.switching.constants import BIN

DISTANCE = np.arange(1000) + 0.5


def expected_ramp(height, reach, insert, library, bins):
    density = 1 + (height - 1) * np.exp(-DISTANCE / reach)
    if library.is_track:  # a read at each end of a fragment
        inside = special.ndtr(np.log((DISTANCE[:, None] + [library.read_length, 0]) / insert) / INSERT_SPREAD)
        cover = (library.read_length > DISTANCE) + inside[:, 0] - inside[:, 1]
        density = np.convolve(density, cover / cover.sum())[: len(DISTANCE)]
    return density[: bins * BIN].reshape(bins, BIN).mean(1)


def fitted(biases, library):
    def miss(logs, ramp):
        return expected_ramp(*np.exp(logs), library, len(ramp)) - ramp

    start = np.log([0.8, 50, 200])
    pooled = optimize.least_squares(lambda logs: np.append(miss(logs, biases.ramp), 0.02 * (logs - start)), start).x
    heights = [
        optimize.least_squares(lambda h, own=own: miss([*h, *pooled[1:]], own), pooled[:1]).x for own in biases.ramps
    ]
    return *np.exp(pooled), np.std(heights, ddof=len(heights) > 1), np.abs(miss(pooled, biases.ramp)).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    data = parser.parse_args().data
    logging.disable(logging.WARNING)
    print("| Libraries | Height | Reach | Insert | Spread | Worst miss | Bin variance | Bump variance | Bump length |")
    print("| --- " * 9 + "|")
    for name, (sheet, annotation) in SETS.items():
        with tempfile.TemporaryDirectory() as work:
            folder, levels = Path(work) / "results", pd.read_csv(data / sheet)["condition"].unique()
            options = {
                "annotation": data / annotation,
                "threads": 1,
                "reference": levels[0] if len(levels) > 1 else None,
            }
            utrswitch.run(data / sheet, folder, skip_report=True, **options)
            inputs = Inputs(folder / "plan.json", RunSettings(**options), folder / "regions.tsv", folder / "coverage")
            model = inputs.source.learn()[0]
            figures = *fitted(model.biases, inputs.libraries[0]), *model.texture.bumps[:3] * [1, 1, BIN]
        print(f"| {name} | " + " | ".join(f"{figure:.3g}" for figure in figures) + " |", flush=True)


if __name__ == "__main__":
    main()
